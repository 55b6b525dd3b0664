package formats

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/unwrap"
)

// A podList follows, by indentation, a list of containers or of their statuses in YAML or JSON.
type podList struct {
	open, begun bool
	item, key   int // the indentation of an item, and of its own keys
}

// listed starts a container at each item of such a list, and names it.
func (p *pod) listed(text []byte, l *unwrap.Line) {
	indent := len(l.Text) - len(text)
	field, dashed := bytes.CutPrefix(text, []byte("- "))
	starts := dashed || string(text) == "{"
	switch list := &p.list; {
	case !list.open:
	case starts && (!list.begun || indent == list.item) && len(p.containers) < 256:
		p.containers = append(p.containers, podContainer{Container: evidence.Container{Snapshot: l.Snapshot()}, init: p.init})
		*list = podList{open: true, begun: true, item: indent}
		if dashed {
			list.key, indent = indent+2, indent+2
		}
	case !list.begun || indent <= list.item && text[0] != '}':
		*list = podList{}
	case list.key == 0:
		list.key = indent
	}
	key, value, _ := bytes.Cut(field, []byte(":"))
	switch name := string(bytes.Trim(key, `"`)); name {
	case "containers", "containerStatuses", "initContainers", "initContainerStatuses":
		p.list, p.init, p.lastSeen = podList{open: true}, name[0] == 'i', l.At.Line
	case "name":
		if p.list.begun && indent == p.list.key {
			p.current(l).Name = string(bytes.Trim(value, ` ",'`))
		}
	}
}

// podJoin puts each container's status together with its spec.
func podJoin(all []podContainer) (joined []podContainer) {
	for _, c := range all {
		i := slices.IndexFunc(joined, func(spec podContainer) bool { return c.Name != "" && spec.Name == c.Name && !spec.Restarts.Known })
		if i < 0 {
			joined = append(joined, c)
			continue
		}
		spec := &joined[i]
		spec.Limit, spec.Request = cmp.Or(spec.Limit, c.Limit), cmp.Or(spec.Request, c.Request)
		spec.ExitCode, spec.Restarts, spec.Ended = cmp.Or(c.ExitCode, spec.ExitCode), c.Restarts, cmp.Or(c.Ended, spec.Ended)
		spec.OOMKilled, spec.Finished = spec.OOMKilled || c.OOMKilled, c.Finished
	}
	return joined
}

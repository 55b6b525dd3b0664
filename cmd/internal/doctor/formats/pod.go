package formats

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/unwrap"
	"github.com/headroom/headroom/internal/bytesize"
)

// pod reads kubectl describe pod, any fragment of it, and the same keys in YAML and JSON. Of several
// containers, only the one in trouble gives the limit and the settings.
type pod struct {
	sink
	containers []podContainer
	shared     evidence.Container // what is said of the whole pod
	heading    string             // the last key that had no value
	variable   string             // in YAML, the one whose value comes next
	section    string             // limits or requests, while inside it
	list       podList
	init       bool
	lastSeen   int // the line of the last key
}

type podContainer struct {
	evidence.Container
	settings []evidence.Setting
	init     bool
}

func openPod(facts *evidence.Facts) parser { return &pod{sink: sink{facts: facts}} }

func (p *pod) current(l *unwrap.Line) *podContainer {
	if len(p.containers) == 0 {
		p.containers = append(p.containers, podContainer{Container: evidence.Container{Snapshot: l.Snapshot()}})
	}
	p.lastSeen = l.At.Line
	return &p.containers[len(p.containers)-1]
}

func (p *pod) line(l *unwrap.Line) {
	text := trim(l.Text)
	if text = bytes.Trim(text, "'"); len(text) > 0 && text[0] == '{' && bytes.Contains(text, []byte(`"containerStatuses"`)) {
		p.compact(text, *l)
		return
	}
	if len(text) == 0 || len(text) > maxSystemLine {
		return
	}
	// Far into a long log, only a key that is surely a pod's is worth a look.
	if l.Deep && l.At.Line > p.lastSeen+unwrap.Opening && !bytes.HasPrefix(text, []byte("Containers:")) && !bytes.HasPrefix(text, []byte("Last State:")) {
		return
	}
	p.event(text, l)
	p.listed(text, l)
	before, after, ok := bytes.Cut(bytes.TrimPrefix(text, []byte("- ")), []byte(":"))
	if !ok || len(before) > 64 {
		return
	}
	key, value := strings.Trim(string(before), `"`), strings.Trim(string(after), " \t\",'{")
	heading, variable := p.heading, p.variable
	p.heading, p.variable = "", ""
	if value == "" {
		p.heading = key
	}
	section := p.section
	p.section = ""
	switch lower := strings.ToLower(key); lower {
	case "containers", "init containers":
		p.init, p.lastSeen = lower != "containers", l.At.Line
	case "last state":
		p.lastSeen = l.At.Line
	case "container id", "image":
		if heading != "" && key[0] < 'a' && len(p.containers) < 256 {
			p.containers = append(p.containers, podContainer{Container: evidence.Container{Snapshot: l.Snapshot(), Name: heading}, init: p.init})
		}
	case "limits", "requests":
		p.section = lower
	case "memory":
		if size, err := bytesize.Parse(value); err == nil && section == "limits" {
			p.current(l).Limit = evidence.Known(size, l.At)
		} else if err == nil && section == "requests" {
			p.current(l).Request = evidence.Known(size, l.At)
		}
	case "reason":
		if value == "OOMKilled" {
			c := p.current(l)
			c.OOMKilled, c.Ended = true, l.At
		} else if value == "Completed" {
			c := p.current(l)
			c.Finished = !c.init
		} else if value == "Evicted" {
			p.shared.Eviction = cmp.Or(p.shared.Eviction, evidence.Name{Text: "Evicted", At: l.At})
		}
	case "exit code", "exitcode":
		if code := parseCount(value, 1, l.At); code.Known && key != "ExitCode" { // which is Docker's
			if c := p.current(l); c.ExitCode.Value == 0 {
				c.ExitCode, c.Ended = code, cmp.Or(c.Ended, l.At)
			}
		}
	case "restart count", "restartcount":
		if key != "RestartCount" {
			p.current(l).Restarts = parseCount(value, 1, l.At)
		}
	case "medium":
		if value == "Memory" {
			p.shared.MemoryVolume = evidence.Name{Text: "an emptyDir with medium: Memory", At: l.At}
		}
	case "name":
		p.variable = value
	case "value":
		key = variable
		fallthrough
	default:
		if section != "" && (lower == "cpu" || strings.ContainsAny(lower, "-/")) {
			p.section = section
		}
		first, _, _ := strings.Cut(value, " ")
		if evidence.ValidSetting(key, first) {
			c := p.current(l)
			c.settings = appendBounded(c.settings, evidence.Setting{Name: key, Value: first, At: l.At})
		}
	}
}

// compact reads JSON on one line as it would be indented.
func (p *pod) compact(text []byte, l unwrap.Line) {
	var indented bytes.Buffer
	if json.Indent(&indented, text, "", "") != nil {
		return
	}
	for l.Text = range bytes.Lines(indented.Bytes()) {
		if l.Text = bytes.TrimSpace(l.Text); len(l.Text) < len(text) {
			p.line(&l)
		}
	}
}

// event takes what the kubelet says, in the pod's message or among its events.
func (p *pod) event(text []byte, l *unwrap.Line) {
	for _, start := range []string{"The node was low on resource", "The node had condition", "Usage of EmptyDir volume", "Pod ephemeral local storage usage"} {
		if i := bytes.Index(text, []byte(start)); i >= 0 {
			p.shared.Eviction = evidence.Name{Text: string(bytes.TrimSpace(text[i:min(len(text), i+300)])), At: l.At}
		}
	}
	// The text of a failure is left out, since a probe's URL or output may hold a secret.
	for _, probe := range []string{"Liveness probe failed", "Startup probe failed", "failed liveness probe", "failed startup probe"} {
		if bytes.Contains(text, []byte(probe)) {
			p.shared.FailedProbe = evidence.Name{Text: probe, At: l.At}
		}
	}
}

// trouble ranks a container by how likely it is the one that is asked about.
func (c podContainer) trouble() int {
	switch {
	case c.OOMKilled:
		return 5
	case c.ExitCode.Value == 137:
		return 4
	case c.init:
		return 0
	case c.Restarts.Value > 0:
		return 3
	case strings.HasSuffix(c.Name, "-proxy") || strings.Contains(c.Name, "sidecar") || c.Name == "envoy":
		return 1
	}
	return 2
}

func (p *pod) end() bool {
	if p.containers = podJoin(p.containers); len(p.containers) == 0 {
		p.containers = append(p.containers, podContainer{})
	}
	main := &p.containers[0]
	for i := range p.containers {
		if p.containers[i].trouble() > main.trouble() {
			main = &p.containers[i]
		}
	}
	main.Eviction, main.FailedProbe, main.MemoryVolume = p.shared.Eviction, p.shared.FailedProbe, p.shared.MemoryVolume
	main.At = cmp.Or(main.At, main.Eviction.At, main.FailedProbe.At, main.MemoryVolume.At)
	for _, c := range p.containers {
		if c.Container != (evidence.Container{Snapshot: c.Snapshot}) {
			add(&p.sink, &p.facts.Containers, c.Container)
		}
	}
	for _, setting := range main.settings {
		add(&p.sink, &p.facts.Settings, setting)
	}
	// A limit that stands before any container is the pod's, and binds those that have none.
	if first := p.containers[0]; !main.Limit.Known && first.Name == "" {
		main.Limit = first.Limit
	}
	addLimit(p.facts, main.Limit, evidence.ContainerLimit)
	return p.found
}

package formats

import (
	"bytes"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/unwrap"
	"github.com/headroom/headroom/cmd/internal/lazyregexp"
)

var dockerExit = lazyregexp.New(`\bexitCode=(\d+)`)

// dockerEvents reads how a container ended, which Docker remembers after it has been removed.
type dockerEvents struct {
	sink
	killed bool
}

func openDockerEvents(facts *evidence.Facts) parser { return &dockerEvents{sink: sink{facts: facts}} }

func (p *dockerEvents) line(l *unwrap.Line) {
	event, ok := bytes.CutPrefix(trim(l.Text), []byte("container "))
	if !ok || !bytes.HasSuffix(event, []byte(")")) {
		return
	}
	c := evidence.Container{Snapshot: l.Snapshot(), Ended: l.At}
	if bytes.HasPrefix(event, []byte("oom ")) {
		c.OOMKilled, p.killed = true, true
	} else if m := dockerExit().FindSubmatch(event); m != nil && bytes.HasPrefix(event, []byte("die ")) {
		c.ExitCode = parseCount(string(m[1]), 1, l.At)
		c.OOMKilled, c.Finished, p.killed = p.killed, !p.killed && string(m[1]) == "0", false
	} else {
		return
	}
	add(&p.sink, &p.facts.Containers, c)
}

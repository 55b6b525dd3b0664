package evidence

import (
	"bytes"
	"regexp"
)

func init() { textFormats = append(textFormats, textFormat{"docker events", openDockerEvents}) }

var dockerExit = regexp.MustCompile(`\bexitCode=(\d+)`)

// dockerEvents reads how a container ended, which Docker remembers after it has been removed.
type dockerEvents struct {
	facts         *Facts
	killed, found bool
}

func openDockerEvents(facts *Facts) parser { return &dockerEvents{facts: facts} }

func (p *dockerEvents) line(l *line) {
	event, ok := bytes.CutPrefix(sysTrim(l.text), []byte("container "))
	if !ok || !bytes.HasSuffix(event, []byte(")")) {
		return
	}
	c := Container{Snapshot: Snapshot{l.at, l.time}, Ended: l.at}
	if bytes.HasPrefix(event, []byte("oom ")) {
		c.OOMKilled, p.killed = true, true
	} else if m := dockerExit.FindSubmatch(event); m != nil && bytes.HasPrefix(event, []byte("die ")) {
		c.ExitCode = sysCount(string(m[1]), 1, l.at)
		c.OOMKilled, c.Finished, p.killed = p.killed, !p.killed && string(m[1]) == "0", false
	} else {
		return
	}
	p.facts.Containers, p.found = sysAppend(p.facts.Containers, c), true
}

func (p *dockerEvents) end() bool { return p.found }

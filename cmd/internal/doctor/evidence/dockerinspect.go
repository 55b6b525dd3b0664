package evidence

import (
	"bytes"
	"regexp"

	"github.com/headroom/headroom/internal/bytesize"
)

func init() { textFormats = append(textFormats, textFormat{"docker inspect", openDockerInspect}) }

var dockerField = regexp.MustCompile(`"(Status|OOMKilled|ExitCode|RestartCount|Memory|Name|Tmpfs|Type)": ?(true|false|\d+|"/[\w.-]+"|"tmpfs"|"exited"|\{)`)

var dockerNumber = regexp.MustCompile(`\b\d+\b`)

// dockerInspect picks its few fields out of the JSON, which is often cut or filtered and so cannot be decoded.
type dockerInspect struct {
	facts     *Facts
	container Container
	stated    bool // whether it was OOM-killed
	asked     bool // the last line was a command whose template asks that
	exited    bool
	limit     Figure
	killed    bool // the container that limit is of
	found     bool
}

func openDockerInspect(facts *Facts) parser { return &dockerInspect{facts: facts} }

func (p *dockerInspect) line(l *line) {
	text := sysTrim(l.text)
	if p.asked {
		p.answer(text, l)
	}
	p.asked = !l.deep && bytes.Contains(text, []byte(".State.OOMKilled"))
	if len(text) < 8 || text[0] != '"' && (text[0] != '{' && text[0] != '[' || !bytes.Contains(text, []byte(`"OOMKilled":`))) {
		return
	}
	c := &p.container
	for _, m := range dockerField.FindAllStringSubmatch(string(text), 256) {
		switch value := m[2]; m[1] {
		case "Status":
			p.exited = value == `"exited"`
		case "OOMKilled":
			if p.stated {
				p.flush()
			}
			c.Snapshot, c.OOMKilled, c.Ended, p.stated = Snapshot{l.at, l.time}, value == "true", l.at, true
		case "ExitCode":
			if !c.ExitCode.Known { // those of health checks follow
				c.ExitCode = sysCount(value, 1, l.at)
				c.Finished, p.exited = p.exited && value == "0" && !c.OOMKilled, false
			}
		case "RestartCount":
			c.Restarts = sysCount(value, 1, l.at)
		case "Memory":
			if limit := sysCount(value, 1, l.at); limit.Value > 0 {
				c.Limit = limit
			}
		case "Name":
			if c.Name == "" && len(value) > 2 && value[1] == '/' {
				c.Name = value[2 : len(value)-1]
			}
		case "Tmpfs", "Type":
			if value == `"tmpfs"` || m[1] == "Tmpfs" && value == "{" {
				c.MemoryVolume = Name{"a tmpfs mount", l.at}
			}
		}
	}
}

// answer reads what a template printed, whose fields are known only by their look.
func (p *dockerInspect) answer(text []byte, l *line) {
	killed := bytes.Contains(text, []byte("true"))
	if !killed && !bytes.Contains(text, []byte("false")) {
		return
	}
	p.flush()
	p.container, p.stated = Container{Snapshot: Snapshot{l.at, l.time}, OOMKilled: killed, Ended: l.at}, true
	for _, number := range dockerNumber.FindAll(text, 8) {
		if figure := sysCount(string(number), 1, l.at); figure.Value == 137 {
			p.container.ExitCode = figure
		} else if figure.Value > 0 && figure.Value%bytesize.MiB == 0 && !p.container.Limit.Known {
			p.container.Limit = figure
		}
	}
}

func (p *dockerInspect) flush() {
	if c := p.container; p.stated || c.Limit.Known {
		if !p.stated {
			c.At = c.Limit.At
		}
		p.facts.Containers, p.found = sysAppend(p.facts.Containers, c), true
		if !p.killed {
			p.limit, p.killed = c.Limit, c.OOMKilled
		}
	}
	p.container, p.stated = Container{}, false
}

func (p *dockerInspect) end() bool {
	p.flush()
	sysLimit(p.facts, p.limit, ContainerLimit)
	return p.found
}

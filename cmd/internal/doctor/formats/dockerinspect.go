package formats

import (
	"bytes"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/unwrap"
	"github.com/headroom/headroom/cmd/internal/lazyregexp"
	"github.com/headroom/headroom/internal/bytesize"
)

var dockerField = lazyregexp.New(`"(Status|OOMKilled|ExitCode|RestartCount|Memory|Name|Tmpfs|Type)": ?(true|false|\d+|"/[\w.-]+"|"tmpfs"|"exited"|\{)`)

var dockerNumber = lazyregexp.New(`\b\d+\b`)

// dockerInspect picks its few fields out of the JSON, which is often cut or filtered and so cannot be decoded.
type dockerInspect struct {
	sink
	container evidence.Container
	stated    bool // whether it was OOM-killed
	asked     bool // the last line was a command whose template asks that
	exited    bool
	limit     evidence.Figure
	killed    bool // the container that limit is of
}

func openDockerInspect(facts *evidence.Facts) parser { return &dockerInspect{sink: sink{facts: facts}} }

func (p *dockerInspect) line(l *unwrap.Line) {
	text := trim(l.Text)
	if p.asked {
		p.answer(text, l)
	}
	p.asked = !l.Deep && bytes.Contains(text, []byte(".State.OOMKilled"))
	if len(text) < 8 || text[0] != '"' && (text[0] != '{' && text[0] != '[' || !bytes.Contains(text, []byte(`"OOMKilled":`))) {
		return
	}
	c := &p.container
	for _, m := range dockerField().FindAllStringSubmatch(string(text), 256) {
		switch value := m[2]; m[1] {
		case "Status":
			p.exited = value == `"exited"`
		case "OOMKilled":
			if p.stated {
				p.flush()
			}
			c.Snapshot, c.OOMKilled, c.Ended, p.stated = l.Snapshot(), value == "true", l.At, true
		case "ExitCode":
			if !c.ExitCode.Known { // those of health checks follow
				c.ExitCode = parseCount(value, 1, l.At)
				c.Finished, p.exited = p.exited && value == "0" && !c.OOMKilled, false
			}
		case "RestartCount":
			c.Restarts = parseCount(value, 1, l.At)
		case "Memory":
			if limit := parseCount(value, 1, l.At); limit.Value > 0 {
				c.Limit = limit
			}
		case "Name":
			if c.Name == "" && len(value) > 2 && value[1] == '/' {
				c.Name = value[2 : len(value)-1]
			}
		case "Tmpfs", "Type":
			if value == `"tmpfs"` || m[1] == "Tmpfs" && value == "{" {
				c.MemoryVolume = evidence.Name{Text: "a tmpfs mount", At: l.At}
			}
		}
	}
}

// answer reads what a template printed, whose fields are known only by their look.
func (p *dockerInspect) answer(text []byte, l *unwrap.Line) {
	killed := bytes.Contains(text, []byte("true"))
	if !killed && !bytes.Contains(text, []byte("false")) {
		return
	}
	p.flush()
	p.container, p.stated = evidence.Container{Snapshot: l.Snapshot(), OOMKilled: killed, Ended: l.At}, true
	for _, number := range dockerNumber().FindAll(text, 8) {
		if figure := parseCount(string(number), 1, l.At); figure.Value == 137 {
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
		add(&p.sink, &p.facts.Containers, c)
		if !p.killed {
			p.limit, p.killed = c.Limit, c.OOMKilled
		}
	}
	p.container, p.stated = evidence.Container{}, false
}

func (p *dockerInspect) end() bool {
	p.flush()
	addLimit(p.facts, p.limit, evidence.ContainerLimit)
	return p.found
}

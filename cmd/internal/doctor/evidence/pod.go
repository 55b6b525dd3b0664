package evidence

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/headroom/headroom/internal/bytesize"
)

func init() { textFormats = append(textFormats, textFormat{"kubectl describe pod", openPod}) }

// pod reads kubectl describe pod, any fragment of it, and the same keys in YAML and JSON. Of several
// containers, only the one in trouble gives the limit and the settings.
type pod struct {
	facts      *Facts
	containers []podContainer
	shared     Container // what is said of the whole pod
	heading    string    // the last key that had no value
	variable   string    // in YAML, the one whose value comes next
	section    string    // limits or requests, while inside it
	list       podList
	init       bool
	lastSeen   int // the line of the last key
	found      bool
}

type podContainer struct {
	Container
	settings []Setting
	init     bool
}

func openPod(facts *Facts) parser { return &pod{facts: facts} }

func (p *pod) current(l *line) *podContainer {
	if len(p.containers) == 0 {
		p.containers = append(p.containers, podContainer{Container: Container{Snapshot: Snapshot{l.at, l.time}}})
	}
	p.lastSeen = l.at.Line
	return &p.containers[len(p.containers)-1]
}

func (p *pod) line(l *line) {
	text := sysTrim(l.text)
	if len(text) == 0 || len(text) > sysLongest {
		return
	}
	// Far into a long log, only a key that is surely a pod's is worth a look.
	if l.deep && l.at.Line > p.lastSeen+sysOpening && !bytes.HasPrefix(text, []byte("Containers:")) && !bytes.HasPrefix(text, []byte("Last State:")) {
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
		p.init, p.lastSeen = lower != "containers", l.at.Line
	case "last state":
		p.lastSeen = l.at.Line
	case "container id", "image":
		if heading != "" && key[0] < 'a' && len(p.containers) < 256 {
			p.containers = append(p.containers, podContainer{Container: Container{Snapshot: Snapshot{l.at, l.time}, Name: heading}, init: p.init})
		}
	case "limits", "requests":
		p.section = lower
	case "memory":
		if size, err := bytesize.Parse(value); err == nil && section == "limits" {
			p.current(l).Limit = Figure{size, true, l.at}
		} else if err == nil && section == "requests" {
			p.current(l).Request = Figure{size, true, l.at}
		}
	case "reason":
		if value == "OOMKilled" {
			c := p.current(l)
			c.OOMKilled, c.Ended = true, l.at
		} else if value == "Completed" {
			c := p.current(l)
			c.Finished = !c.init
		} else if value == "Evicted" {
			p.shared.Eviction = cmp.Or(p.shared.Eviction, Name{"Evicted", l.at})
		}
	case "exit code", "exitcode":
		if code := sysCount(value, 1, l.at); code.Known && key != "ExitCode" { // which is Docker's
			if c := p.current(l); c.ExitCode.Value == 0 {
				c.ExitCode, c.Ended = code, cmp.Or(c.Ended, l.at)
			}
		}
	case "restart count", "restartcount":
		if key != "RestartCount" {
			p.current(l).Restarts = sysCount(value, 1, l.at)
		}
	case "medium":
		if value == "Memory" {
			p.shared.MemoryVolume = Name{"an emptyDir with medium: Memory", l.at}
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
		if settingValid(key, first) {
			c := p.current(l)
			c.settings = sysAppend(c.settings, Setting{key, first, l.at})
		}
	}
}

// event takes what the kubelet says, in the pod's message or among its events.
func (p *pod) event(text []byte, l *line) {
	for _, start := range []string{"The node was low on resource", "The node had condition", "Usage of EmptyDir volume", "Pod ephemeral local storage usage"} {
		if i := bytes.Index(text, []byte(start)); i >= 0 {
			p.shared.Eviction = Name{string(bytes.TrimSpace(text[i:min(len(text), i+300)])), l.at}
		}
	}
	// The text of a failure is left out, since a probe's URL or output may hold a secret.
	for _, probe := range []string{"Liveness probe failed", "Startup probe failed", "failed liveness probe", "failed startup probe"} {
		if bytes.Contains(text, []byte(probe)) {
			p.shared.FailedProbe = Name{probe, l.at}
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
		if c.Container != (Container{Snapshot: c.Snapshot}) {
			p.facts.Containers, p.found = sysAppend(p.facts.Containers, c.Container), true
		}
	}
	for _, setting := range main.settings {
		p.facts.Settings, p.found = sysAppend(p.facts.Settings, setting), true
	}
	sysLimit(p.facts, main.Limit, ContainerLimit)
	return p.found
}

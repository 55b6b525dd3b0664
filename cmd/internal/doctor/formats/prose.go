package formats

import (
	"bytes"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/unwrap"
	"github.com/headroom/headroom/cmd/internal/lazyregexp"
	"github.com/headroom/headroom/internal/bytesize"
)

const (
	proseSize = `(\d+(?:\.\d+)? ?[mg](?:i?b|i)?)\b`
	proseName = `([\w][\w./-]*\w)`
)

var (
	// proseLimits are the ways to state a limit.
	proseLimits = []struct {
		pattern lazyregexp.Regexp
		kind    evidence.LimitKind
	}{
		{lazyregexp.New(`(?i)(?:\bMemory(?:Max|Limit|High)=|--memory[= ]|\brun .*-m |\bmem_limit: ?|^Memory: .*\b(?:max|limit): )(\d+(?:\.\d+)?[kmg]?)i?b?\b`), evidence.SaidLimit},
		{lazyregexp.New(`(?i)\b(?:limits?(?:\.memory)?|limited|capped)(?: (?:is|was|of|to|at|set|now|only|still|for|the|pod|container))*[:=]? \(?` + proseSize), evidence.SaidLimit},
		{lazyregexp.New(`(?i)\b` + proseSize + `(?: (?:of|memory|hard|cgroup|container|docker|kubernetes))* (?:limit|container|pod|cgroup|task|lambda|dyno)\b`), evidence.SaidLimit},
		{lazyregexp.New(`(?i)\b(?:container|pod|cgroup|task) (?:has|with|gets|is given|is allowed) (?:only |a )?` + proseSize), evidence.SaidLimit},
		{lazyregexp.New(`(?i)\b` + proseSize + ` (?:of )?(?:vm|vps|droplet|machine|box|host|instance|raspberry)\b`), evidence.HostLimit},
		{lazyregexp.New(`(?i)\b(?:vm|vps|droplet|machine|box|host|instance|node|board|pi) (?:has|with) (?:only )?` + proseSize), evidence.HostLimit},
	}
	proseOtherLimit = lazyregexp.New(`(?i)(?:gomemlimit|cpu|soft|upload|body|size|file|disk|storage|cache|rate|request|message|stack|address space)(?: memory)? ?$`)
	proseGoNames    = []lazyregexp.Regexp{
		lazyregexp.New(`\b(?:Go|[Gg]olang) (?:\w+ )?(?:service|program|process|binary|server|app|application|daemon|worker|job|API|one|agent|tool)(?: is| here is| called| named|,|:)* \(?` + proseName),
		lazyregexp.New(proseName + `(?:,| is|, which is| \()(?: ?(?:the|our|a|my|small|written|in))* ?(?:Go|[Gg]olang)\b`),
		lazyregexp.New(`\b(?:[Oo]ur|[Mm]y) (?:service|server|program|app|daemon|binary)(?: is| called| named|,|:)* \(?` + proseName),
		lazyregexp.New(proseName + ` is (?:ours|mine|our (?:service|program|app))\b`),
	}
	proseKill   = lazyregexp.New(`(?i)\boom[- ]?kill(?:ed|s)\b|killed by the (?:kernel's )?oom|\bOOMs\b|\bOOM'?e?d\b`)
	proseDoubt  = lazyregexp.New(`(?i)\b(?:no|not|never|nothing|without|if|whether|before|will|would|could|might|false|afraid|worried|about to)\b|n't|\?|\bgrep\b|\{\{`)
	proseStatus = lazyregexp.New(`^(\S+)\s+\d+/\d+\s+OOMKilled\s|(\S+): (?:Failed with result 'oom-kill'|A process of this unit has been killed by the OOM)|Result: oom-kill|` +
		`System OOM encountered|OutOfMemoryError: Container killed|Memory limit of \d+ ?Mi?B? exceeded|Runtime\.OutOfMemory|Error R15 \(Memory`)
	proseSigkill = lazyregexp.New(`(?i)exit(?:ed|s)?(?: with)?(?: code| status)? \(?137\b|status=9/KILL|signal: killed|^Killed$`)
	proseVirtual = lazyregexp.New(`\b(?:virt|vsz|vsize|vmsize|virtual (?:mem|size|address))|process_virtual_memory`)
	proseGiB     = lazyregexp.New(`\b(\d+(?:\.\d+)?) ?(?:g(?:i?b|i)?|gigs?|gigabytes?)\b`)
	proseWords   = lazyregexp.New(`\b(?:is|are|has|why|what|says?|shows?|takes?|uses?|using|reports?|seems?|looks?|alerts?|fires?|worried|worry|normal|grew|keeps?|should|does)\b`)
	proseMarks   = strings.NewReplacer("`", "", "*", "", `"`, "")
)

// prose reads what a person, or a supervisor, plainly says: the limit, a kill, and which program is in Go.
type prose struct {
	sink
}

func openProse(facts *evidence.Facts) parser { return &prose{sink: sink{facts: facts}} }

func (p *prose) line(l *unwrap.Line) {
	text := trim(l.Text)
	if len(text) == 0 || len(text) > maxSystemLine {
		return
	}
	if l.Deep {
		if bytes.Contains(text, []byte("'oom-kill'")) {
			p.ending(string(text), l)
		}
		return
	}
	if text[0] == '"' && !bytes.Contains(text, []byte("OutOfMemory")) || bytes.HasPrefix(text, []byte("gc ")) || bytes.HasPrefix(text, []byte("#\t")) || bytes.HasPrefix(text, []byte("# HELP ")) || bytes.HasPrefix(text, []byte("Reason:")) {
		return
	}
	said := proseMarks.Replace(string(text))
	lower := strings.ToLower(said)
	if strings.Contains(lower, "kill") || strings.Contains(lower, "oom") || strings.Contains(lower, "137") ||
		strings.Contains(lower, "exceeded") || strings.Contains(lower, "outofmemory") {
		p.ending(said, l)
	}
	if proseHasSize(lower) {
		p.limit(said, l)
	}
	p.question(lower, l)
	p.remarks(said, lower, l)
	if strings.Contains(said, "Go") || strings.Contains(lower, "golang") || strings.Contains(lower, "our") || strings.Contains(lower, "my ") || strings.Contains(lower, "mine") {
		for _, pattern := range proseGoNames {
			for _, m := range pattern().FindAllStringSubmatch(said, 4) {
				add(&p.sink, &p.facts.GoPrograms, evidence.Name{Text: m[1], At: l.At})
			}
		}
	}
}

// question needs a verb, which tells a sentence from a table's header or a command.
func (p *prose) question(lower string, l *unwrap.Line) {
	if strings.HasPrefix(lower, "# help") || !strings.Contains(lower, "virt") && !strings.Contains(lower, "vs") &&
		!strings.Contains(lower, "vmsize") && !proseHasSize(lower) || !proseWords().MatchString(lower) {
		return
	}
	if proseVirtual().MatchString(lower) {
		add(&p.sink, &p.facts.Questions, evidence.Question{At: l.At, Virtual: true})
	}
	for _, m := range proseGiB().FindAllStringSubmatch(lower, 4) {
		add(&p.sink, &p.facts.Questions, evidence.Question{At: l.At, Size: parseSize(m[1], bytesize.GiB, l.At).Value})
	}
}

// proseHasSize spares most lines the patterns, by looking for a digit before an M or a G that starts a unit.
func proseHasSize(lower string) bool {
	for i := 1; i < len(lower); i++ {
		if lower[i] != 'm' && lower[i] != 'g' || strings.HasPrefix(lower[i:], "ms") {
			continue
		}
		if before := strings.TrimSuffix(lower[:i], " "); before != "" && before[len(before)-1] >= '0' && before[len(before)-1] <= '9' {
			return true
		}
	}
	return strings.Contains(lower, "memory") && strings.Contains(lower, "=")
}

func (p *prose) limit(said string, l *unwrap.Line) {
	if strings.Contains(said, "MEM USAGE") {
		return
	}
	for _, form := range proseLimits {
		for _, m := range form.pattern().FindAllStringSubmatchIndex(said, 4) {
			if proseOtherLimit().MatchString(said[:m[0]]) {
				continue
			}
			// People say MB of a limit that was set in MiB.
			size := parseSize(strings.ReplaceAll(said[m[2]:m[3]], " ", ""), 1, l.At)
			if size.Value >= 8*bytesize.MiB && addLimit(p.facts, size, form.kind) {
				p.found = true
				return
			}
		}
	}
}

func (p *prose) ending(said string, l *unwrap.Line) {
	c := evidence.Container{Snapshot: l.Snapshot(), Ended: l.At}
	if m := proseStatus().FindStringSubmatch(said); m != nil {
		c.Name, c.OOMKilled = m[1]+m[2], true
	} else if proseSaysKilled(said) && !strings.HasPrefix(said, "reason:") {
		c.OOMKilled, c.Hearsay = true, true
	} else if proseSigkill().MatchString(said) {
		c.ExitCode, c.Hearsay = evidence.Known(137, l.At), true
	} else {
		return
	}
	add(&p.sink, &p.facts.Containers, c)
}

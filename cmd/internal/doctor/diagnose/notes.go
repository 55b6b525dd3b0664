package diagnose

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/headroom/headroom/cmd/internal/doctor/calls"
	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

var (
	boundedName = regexp.MustCompile(`L[RF]U|Lru|\blru|lru\.|[rR]ingBuf|ristretto|freecache\.`)
	loaderName  = regexp.MustCompile(`(?:Import|\.import|[Bb]ulk[A-Z]|[Bb]ackfill|[Rr]eindex|[Rr]eplay|\.(?i:load|preload|warm))[^/]*$`)
)

// mostKillsListed keeps a long kernel log from burying the verdict.
const mostKillsListed = 8

// annotate adds to the first finding what is worth knowing and decides nothing: names, remarks, and other deaths.
func (s *situation) annotate(found []Finding) {
	if len(found) == 0 {
		return
	}
	f := &found[0]
	ofHeap := f.Kind == HeapGrowth || f.Kind == TooSmall
	site := s.sites.lead.site
	for _, note := range []struct {
		name *regexp.Regexp
		text string
	}{{boundedName, "is a cache with a bound"}, {loaderName, "loads data, which has an end"}} {
		if i := slices.IndexFunc(site.Stack, func(f evidence.Frame) bool { return !calls.IsStandard(f) && note.name.MatchString(f.Function) }); i >= 0 && ofHeap && f.Confidence < High {
			f.cite(site.At, "By its name, %s %s", calls.Name(&site.Stack[i]), note.text)
		}
	}
	remark := func(says func(evidence.Question) bool, text string) {
		if i := slices.IndexFunc(s.facts.Questions, says); i >= 0 {
			f.cite(s.facts.Questions[i].At, "%s", text)
		}
	}
	switch {
	case f.Kind == Healthy:
		remark(func(q evidence.Question) bool { return q.Grows }, "Memory is said to keep growing. If so, it is in what this evidence does not cover")
	case ofHeap || f.Kind == LargeAllocation:
		remark(func(q evidence.Question) bool { return q.Grows }, "Memory is said to keep growing, which points to a leak")
		remark(func(q evidence.Question) bool { return q.Steady }, "The heap is said to be steady, which points to a limit that is too small")
		remark(func(q evidence.Question) bool { return q.Loading }, "It is said to be loading data, which has an end")
		remark(func(q evidence.Question) bool { return q.OneInput }, "It is said to come of one input")
	}
	if s.end.starts > 1 {
		f.cite(s.end.proof.At, "It dies at start, %d times in a row, each within %s", s.end.starts, evidence.Span(s.end.within))
	}
	s.listKills(f)
}

// listKills tells of the other kills in a kernel's log, by their victims, and how to choose one.
func (s *situation) listKills(f *Finding) {
	kills := s.facts.Kills
	if len(kills) < 2 {
		return
	}
	var victims []string
	times, latest := map[string]int{}, map[string]int{}
	for i, k := range slices.Backward(kills) {
		name := cmp.Or(k.Victim.Name, "a process")
		if &kills[i] == s.kill {
			f.cite(k.At, "The log has %d kills, and this verdict is on number %d", len(kills), i+1)
		}
		if times[name]++; times[name] == 1 {
			victims, latest[name] = append(victims, name), i
		}
	}
	for _, name := range victims[:min(len(victims), mostKillsListed)] {
		k := kills[latest[name]]
		text := fmt.Sprintf("Kills of %s: %d, the last being number %d", name, times[name], latest[name]+1)
		if held := k.Victim.Anonymous; held.Known {
			text += ", with " + size(held.Value)
		}
		f.cite(cmp.Or(k.Victim.At, k.At), "%s", text)
	}
	f.next = append(f.next, Step{"To judge another kill, give its number or its victim's name", "headroom doctor --kill NUMBER FILE"})
}

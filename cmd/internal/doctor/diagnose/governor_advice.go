package diagnose

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

// tuningAdvice marks a sentence that tells the user to do the governor's job, or to add a governor.
var tuningAdvice = regexp.MustCompile(`GOMEMLIMIT=|(?i:set|with) GOMEMLIMIT|headroom/auto`)

// adviseUnderGovernor has the last word on every fix. The rules advise as if there were no governor, and a
// GOMEMLIMIT of the user's would stop one from steering.
func adviseUnderGovernor(facts *evidence.Facts, found []Finding) {
	for i := range found {
		switch f := &found[i]; {
		case facts.Steering.Mode >= evidence.Runs:
			f.Fix = fixUnderGovernor(facts, *f)
		case facts.Steering.Mode == evidence.Observes && f.Kind == GCHeadroom:
			f.Fix = cmp.Or(fixInTrial(facts), f.Fix)
		}
	}
}

func fixInTrial(facts *evidence.Facts) string {
	const end = "End the trial: without HEADROOM=observe the governor would set GOMEMLIMIT"
	g, _ := governorOf(facts)
	switch _, limited := goMemoryLimit(facts); {
	case limited || g.MemoryLimit.Known:
		return ""
	case g.WantedMemoryLimit.Known:
		return end + " to " + bytesize.Format(g.WantedMemoryLimit.Value) + "."
	}
	return end + " as the program runs."
}

func fixUnderGovernor(facts *evidence.Facts, f Finding) string {
	switch f.Kind {
	case GCThrash, GCHeadroom:
		return fixOfCollector(facts, f.Kind)
	case AddressSpace: // the governor does not see these limits by itself
		return strings.ReplaceAll(f.Fix, "set GOMEMLIMIT", "set HEADROOM_LIMIT")
	case HeapGrowth:
		if tuningAdvice.MatchString(f.Fix) {
			return growthFix
		}
	case OffHeap:
		if slices.Contains(f.Next, offHeapStep) {
			f.Fix = fixOutsideGo(facts, f.Fix)
		}
	}
	sentences := slices.DeleteFunc(strings.SplitAfter(f.Fix, ". "), tuningAdvice.MatchString)
	return strings.TrimSpace(strings.Join(sentences, ""))
}

// fixOutsideGo allows for buffer pools, which only a scrape counts apart.
func fixOutsideGo(facts *evidence.Facts, fix string) string {
	fix = strings.TrimSuffix(fix, offHeapUnbounded) + " The governor leaves it room, but cannot bound it."
	if _, counted := governorOf(facts); counted {
		return fix
	}
	if pacingOf(facts).inPool {
		return "Goroutines wait on a bufpool, whose large buffers are outside Go, so look there first. " +
			"Give it a Budget, and find buffers that are never released with bufpool.Options.Debug. If it is not the pool's: " + fix
	}
	return fix + " A bufpool's large buffers count here too."
}

// fixOfCollector is for a heap that has too little room or too much, though a governor runs.
func fixOfCollector(facts *evidence.Facts, kind Kind) string {
	const remove = "If the deployment or the program sets GOMEMLIMIT, remove it: it overrides the governor"
	m := governedMomentOf(facts)
	room, mode := m.limit-m.outside, facts.Steering.Mode
	switch {
	case mode == evidence.Overridden:
		return "Remove the GOMEMLIMIT that the deployment or the program sets: it overrides the governor. If that is not enough, raise the limit or keep less alive."
	case kind == GCHeadroom && mode == evidence.Runs:
		return remove + ". If not, check that the governor has found the real limit, and give it with HEADROOM_LIMIT."
	case kind == GCHeadroom:
		return "The governor bounds garbage already. Check that the limit in its first log line is the real one, and give that with HEADROOM_LIMIT. " +
			"If it is, allocation outran the collector: bound the work in flight with httpmem.Admit or headroom.Reserve."
	case mode == evidence.Runs && (m.limit == 0 || m.memoryLimit == 0):
		return remove + ". If not, raise the limit, or keep less alive."
	case mode == evidence.Runs && m.memoryLimit < room/4*3 && m.use < m.limit/10*7:
		return fmt.Sprintf("%s, and Go could have %s. If not, the governor is keeping room for memory outside Go that peaked lately.", remove, bytesize.Format(room))
	}
	raise := "Raise the limit"
	if m.limit > 0 {
		raise += " to " + usageLimitFor(max(m.use+m.live/4, m.limit))
	}
	return raise + ", or keep less alive. No GOMEMLIMIT will help: the heap has the room that there is."
}

// A governedMoment has the same figures from a recording, a scrape or a log. What is not known is 0.
type governedMoment struct {
	limit, memoryLimit int64
	use, outside, live int64 // outside is the part of use that is not Go's
}

func governedMomentOf(facts *evidence.Facts) governedMoment {
	if _, s, ok := recordedMoment(facts); ok {
		return governedMoment{s.Limit, s.MemoryLimit, s.Use(), s.Use() - s.Go - s.Unsplit, s.Live}
	}
	if g, ok := governorOf(facts); ok {
		return governedMoment{g.Limit.Value, g.MemoryLimit.Value, g.Use(), g.Use() - g.Go.Value, g.Live.Value}
	}
	limit, _ := memoryLimit(facts)
	live, _ := accountLive(facts)
	return governedMoment{limit: limit.Bytes, use: live, live: live}
}

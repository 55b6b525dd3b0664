// Package diagnose turns facts into findings. There is one rule for each cause, in a file of its own.
package diagnose

import (
	"cmp"
	"slices"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

// A Verdict is all that can be said of some facts.
type Verdict struct {
	Findings []Finding // the likeliest first; none if the evidence shows neither trouble nor health
	Account  Account
	Next     []Step
}

// rules are asked in this order, which breaks ties between findings.
var rules = []func(*evidence.Facts) []Finding{
	findAddressSpace,
	findAllocChurn,
	cacheThrash,
	findGCHeadroom, findGCOff,
	findGCThrash,
	findGoroutineLeak,
	findGoroutinePileup, findThreadPileup,
	findDeepStacks,
	findHeapGrowth, findResidentGrowth,
	findHugePages,
	kernelMemory,
	findLargeInFatal, findLargeInProfile, findLargeInFlight,
	findLargeInCollections,
	findOffHeap,
	otherProcess,
	pageCache,
	findGrowthPastMemoryLimit, findStacksInTrace,
	tmpfs,
}

// fallbacks are asked last, and are shown what the rules have found.
var fallbacks = []func(*evidence.Facts, []Finding) []Finding{
	findHealthy,
	oomKill,
	findEndBehindURL,
	findVirtualSize,
}

// Diagnose asks every rule.
func Diagnose(facts *evidence.Facts) Verdict {
	var found []Finding
	for _, rule := range rules {
		found = append(found, rule(facts)...)
	}
	found = weighByPacing(facts, weighByGovernor(facts, weighByRecording(facts, found)))
	rank(found)
	causes := slices.Clone(found)
	for _, fallback := range fallbacks {
		found = append(found, fallback(facts, causes)...)
	}
	rank(found)
	// Growth that something else may explain is no surer than that is.
	for i, f := range found {
		if f.Kind == HeapGrowth && slices.Contains(found[0].Explains, HeapGrowth) {
			found[i].Confidence = min(f.Confidence, found[0].Confidence)
		}
	}
	adviseUnderGovernor(facts, found)

	verdict := Verdict{Findings: found, Account: account(facts)}
	for _, finding := range found {
		verdict.Next = append(verdict.Next, finding.Next...)
	}
	if len(found) == 0 {
		verdict.Next = undecidedSteps
	}
	if len(verdict.Next) == 0 && (len(found) == 0 || found[0].Confidence == Low) {
		verdict.Next = collectMissing(facts)
	}
	verdict.Next = aimSteps(verdict.Next, facts.Target)
	return verdict
}

// undecidedSteps collect, between them, what every rule asks for.
var undecidedSteps = []Step{
	{"Sample the program while its memory is high, if it imports net/http/pprof", "headroom doctor http://localhost:6060/debug/pprof"},
	{"See what the kernel counts, on the machine or in the container where it runs", "headroom doctor --pid PID"},
	{"Or log its collections until the trouble shows", "GODEBUG=gctrace=1 ./app 2>gc.log; headroom doctor gc.log"},
}

// rank puts the surest first, and a cause that is more than a hint before its symptoms.
func rank(found []Finding) {
	slices.SortStableFunc(found, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(b.Confidence, a.Confidence), cmp.Compare(b.Share, a.Share))
	})
	for i := range found {
		cause := found[i]
		symptom := slices.IndexFunc(found[:i], func(f Finding) bool { return slices.Contains(cause.Explains, f.Kind) })
		if symptom >= 0 && cause.Confidence > Low {
			copy(found[symptom+1:], found[symptom:i])
			found[symptom] = cause
		}
	}
}

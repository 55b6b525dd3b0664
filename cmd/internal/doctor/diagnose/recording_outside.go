package diagnose

import (
	"fmt"
	"slices"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/recording"
)

// These rules are for a recording from outside, where each source shows only a part.

var recordProfilesStep = Step{"To tell objects from goroutines, and name the line, with net/http/pprof imported",
	"headroom run --record DIR --pprof localhost:6060 -- ./PROGRAM"}

// findGrowthPastMemoryLimit has only what the kernel sees of Go's arenas. The collector would have held garbage to GOMEMLIMIT.
func findGrowthPastMemoryLimit(facts *evidence.Facts) []Finding {
	t, s, _ := recordedMoment(facts)
	kill, killed := killInRecording(facts)
	i := slices.IndexFunc(facts.Settings, func(s evidence.Setting) bool { return s.Name == "GOMEMLIMIT" })
	if !t.Outside || !killed || i < 0 || goHasFigures(facts) {
		return nil
	}
	setting, err := bytesize.Parse(facts.Settings[i].Value)
	if err != nil || s.Go < setting+setting/50 || s.Go < s.Use()/3*2 {
		return nil
	}
	return []Finding{{
		Kind: HeapGrowth, Confidence: Medium, Share: 1, Fix: growthFix, Next: []Step{recordProfilesStep}, Explains: []Kind{CacheThrash},
		Summary: fmt.Sprintf("Go's heap and stacks grew to %s, more than the collector could clear", bytesize.Format(s.Go)),
		Evidence: []Proof{{fmt.Sprintf("That is past GOMEMLIMIT=%s, which bounds garbage, and %d%% of all that was in use",
			facts.Settings[i].Value, 100*s.Go/max(s.Use(), 1)), t.At}, kill},
	}}
}

// findStacksInTrace has gctrace beside the kernel's figures. gctrace counts only the part of each stack that is in use,
// often an eighth of it, so the rest shows as memory of Go's that the heap's goal does not account for.
func findStacksInTrace(facts *evidence.Facts) []Finding {
	t, s, _ := recordedMoment(facts)
	if !t.Outside || s.Goroutines > 0 || s.Stacks < 2*bytesize.MiB || len(findGoroutineLeak(facts)) > 0 {
		return nil
	}
	beside := s.Go - max(s.Live, s.Goal-s.Stacks)
	from, climbs := stacksClimb(t.Samples[:t.Focus()+1])
	if !climbs || max(beside, s.Stacks) < s.Go/5 || s.Live-from.Live > 32*(s.Stacks-from.Stacks) {
		return nil
	}
	f := Finding{
		Kind: GoroutineLeak, Confidence: Medium, Share: 0.8, Fix: leakFix(crowd{}), Next: []Step{recordProfilesStep},
		Summary: "Goroutines' stacks keep growing, and most likely goroutines leak", Explains: []Kind{HeapGrowth, GCHeadroom, GCThrash, CacheThrash},
		Evidence: []Proof{
			{fmt.Sprintf("The part of the stacks that is in use, which is all that gctrace counts, rose by %s in %s",
				bytesize.Format(s.Stacks-from.Stacks), runtimeSpan(s.Time-from.Time)), t.At},
			{fmt.Sprintf("Go held %s, and the live heap was %s", bytesize.Format(s.Go), bytesize.Format(s.Live)), t.At},
		},
	}
	if kill, killed := killInRecording(facts); killed {
		f.Evidence = append(f.Evidence, kill)
	}
	return []Finding{f}
}

// stacksClimb reports whether the stacks doubled on the way to the last sample, and are still rising. Those of a pool
// level off while the rest of Go grows. It returns the last sample in which they were at their least.
func stacksClimb(samples []recording.Sample) (from recording.Sample, climbs bool) {
	last := samples[len(samples)-1]
	from = last
	reached := last // their present size
	for _, s := range slices.Backward(samples) {
		if s.Stacks >= last.Stacks-last.Stacks/10 {
			reached = s
		}
		if s.Stacks < from.Stacks {
			from = s
		}
	}
	return from, last.Stacks >= 2*from.Stacks && reached.Go-from.Go >= (last.Go-from.Go)/2
}

// findEndBehindURL keeps the calm of Go's own figures from passing for the whole story of a program that then vanished.
func findEndBehindURL(facts *evidence.Facts, causes []Finding) []Finding {
	t, s, _ := recordedMoment(facts)
	if len(causes) > 0 || !t.Outside || t.PID != 0 || t.End == nil || !t.End.Gone || t.Died() || s.Resident > 0 || s.Short() {
		return nil
	}
	return []Finding{{
		Kind: OffHeap, Confidence: Low,
		Summary:  "The program has ended, and if it was killed, the cause may be memory that its URL does not show",
		Evidence: []Proof{{fmt.Sprintf("Go was last seen with %s; cgo, mmap and other processes are not in that", bytesize.Format(s.Go)), t.At}},
		Fix:      "If it was stopped on purpose, change nothing.",
		Next:     []Step{{"To record all of its memory, and its kills", "headroom record --name PROGRAM localhost:6060"}},
	}}
}

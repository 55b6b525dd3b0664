package diagnose

import (
	"fmt"
	"slices"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/evidence"
)

func init() { rules = append(rules, findGrowthPastMemoryLimit) }

// findGrowthPastMemoryLimit has only what the kernel sees of Go's arenas. The collector would have held garbage to GOMEMLIMIT.
func findGrowthPastMemoryLimit(facts *evidence.Facts) []Finding {
	t, s, recorded := recordedMoment(facts)
	kill, killed := killInRecording(facts)
	i := slices.IndexFunc(facts.Settings, func(s evidence.Setting) bool { return s.Name == "GOMEMLIMIT" })
	if !recorded || !killed || i < 0 || goHasFigures(facts) {
		return nil
	}
	setting, err := bytesize.Parse(facts.Settings[i].Value)
	if err != nil || s.Go < setting+setting/50 || s.Go < s.Use()/3*2 {
		return nil
	}
	return []Finding{{
		Kind: HeapGrowth, Confidence: Medium, Share: 1, Fix: growthFix,
		Summary: fmt.Sprintf("Go's heap and stacks grew to %s, more than the collector could clear", bytesize.Format(s.Go)),
		Evidence: []Proof{{fmt.Sprintf("That is past GOMEMLIMIT=%s, which bounds garbage, and only %s was cgo or mmap",
			facts.Settings[i].Value, bytesize.Format(s.Native)), t.At}, kill},
		Next: []Step{{"To tell objects from goroutines, and name the line, with net/http/pprof imported",
			"headroom run --record DIR --pprof localhost:6060 -- ./PROGRAM"}},
	}}
}

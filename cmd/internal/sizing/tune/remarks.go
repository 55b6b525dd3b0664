package tune

import (
	"fmt"

	"github.com/headroom/headroom/internal/bytesize"
)

// remarks returns what a reader should know before trusting the recommendation.
func (s *search) remarks() (notes []string) {
	rec := s.recommended
	if rec == nil {
		return nil
	}
	add := func(when bool, format string, args ...any) {
		if when {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	base := s.baselines()[0]
	add(rec.WithinNoise && base.GC.Cycles > 0, "The noise is larger than the difference: identical runs vary by %.0f%%, so the clock alone "+
		"cannot tell if the slowdown is within %.0f%%. The choice also rests on the collector's work, which is steady. "+
		"A quieter machine or a larger --confirm would settle it.", 100*s.noise(s.cost), 100*s.allowed())
	add(rec.WithinNoise && base.GC.Cycles == 0, "The noise is larger than the difference: identical runs vary by %.0f%%. "+
		"A quieter machine or a larger --confirm would settle it.", 100*s.noise(s.cost))
	add(!s.ByCPU && rec.CPURatio > 1.15+s.allowed(), "It takes %.1f times the baseline's CPU, on cores that were idle here. "+
		"Under a CPU limit, tune with --by cpu.", rec.CPURatio)
	add(base.PeakIsBound, "The program is smaller than headroom itself, so only a bound on its peak is known, and less may do.")
	add(rec.Governed, "The program runs headroom's governor, which chooses GOMEMLIMIT and GOGC itself: set neither.")
	growing := s.pick(func(r Run) bool { return r.Knobs == rec.Knobs && r.GC.Growing })
	add(2*len(growing) > len(s.timings(rec.Knobs)), "The live heap was still growing when the load ended, so a longer one will need more. "+
		"Tune with a --duration in which it levels off.")
	add(base.Service == nil && base.Elapsed < shortRun, "The runs are so short that starting the process is much of their time.")
	add(!s.FilesAreReclaimed && base.PeakFiles > max(rec.Limit/4, 2*smallestContainer),
		"%s of the peak is mapped files, which are given room here. If they are read only once, less will do.", bytesize.Format(base.PeakFiles))
	return notes
}

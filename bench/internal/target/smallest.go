package target

import (
	"fmt"

	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/bench/internal/trial"
)

// JudgeSmallest returns the verdicts on the smallest containers, by target.
func JudgeSmallest(searches []trial.Search) []Verdict {
	var bounds, aims []Verdict
	for _, s := range searches {
		if _, ok := s.Smallest[peer.Headroom]; !ok {
			continue
		}
		for _, p := range []peer.Peer{peer.Default, peer.Automemlimit} {
			bounds = append(bounds, noLarger("container no larger than a peer's", 1, s, p))
		}
		aims = append(aims, noLarger("aim: container at most 0.70 of the default's", 0.7, s, peer.Default))
	}
	return append(bounds, aims...)
}

func noLarger(target string, bound float64, s trial.Search, than peer.Peer) Verdict {
	v := Verdict{Target: target, Workload: s.Workload, Status: Unmeasured}
	ours := float64(s.Smallest[peer.Headroom])
	theirs, tried := s.Smallest[than]
	switch {
	case !tried:
		v.Figure = fmt.Sprintf("%s was left out", than)
	case ours == 0 && theirs == 0:
		v.Figure = "no size tried was enough for either"
	case ours == 0:
		v.Figure, v.Status = "no size tried was enough", Missed
	case theirs == 0:
		// The peer needs more than the highest size, so this only bounds the ratio.
		ratio := ours / float64(s.Highest)
		v.Figure = fmt.Sprintf("under %.2f of %s", ratio, than)
		if ratio <= bound {
			v.Status = Met
		}
	default:
		ratio := ours / float64(theirs)
		v.Figure, v.Status = fmt.Sprintf("%.2f of %s", ratio, than), MetIf(ratio <= bound)
	}
	return v
}

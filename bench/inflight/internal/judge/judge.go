// Package judge holds the targets for bounding work in flight, and sets the
// measured runs beside them.
package judge

import (
	"fmt"
	"slices"

	"github.com/headroom/headroom/bench/inflight/internal/work"
	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/bench/internal/target"
	"github.com/headroom/headroom/bench/internal/trial"
)

// A contest is the runs of one of our peers, and all those of its workload.
type contest struct {
	ours trial.Series
	all  []trial.Series
}

// peer has no trials if it was left out.
func (c contest) peer(name peer.Peer) trial.Series {
	if i := slices.IndexFunc(c.all, func(s trial.Series) bool { return s.Workload == c.ours.Workload && s.Peer == name }); i >= 0 {
		return c.all[i]
	}
	return trial.Series{Peer: name}
}

func (c contest) atMost(name string, share float64, figure string, of peer.Peer) target.Verdict {
	return target.AtMost(name, share, finished(c.ours, figure), finished(c.peer(of), figure), of)
}

func (c contest) atLeast(name string, share float64, figure string, of peer.Peer) target.Verdict {
	return target.AtLeast(name, share, finished(c.ours, figure), finished(c.peer(of), figure), of)
}

// All returns a verdict for each target that the runs bear on.
func All(all []trial.Series) (verdicts []target.Verdict) {
	for _, s := range all {
		w, _ := work.Find(s.Workload) // an unknown one has no peers
		if p, _ := w.Peer(s.Peer); !p.Ours || len(s.Trials) == 0 || rules[w.Kind] == nil {
			continue
		}
		for _, v := range rules[w.Kind](contest{s, all}) {
			v.Workload = fmt.Sprintf("%s, %s", s.Workload, s.Peer)
			verdicts = append(verdicts, v)
		}
	}
	return verdicts
}

// finished summarises a figure over the runs that ended with the right result.
func finished(s trial.Series, figure string) trial.Summary {
	return s.Summarise(func(t trial.Trial) float64 { return t.Figures[figure] })
}

// worstUnder judges the worst run against a bound, in the unit of format.
func worstUnder(name string, bound float64, ours trial.Summary, format string) target.Verdict {
	if ours.N == 0 {
		return target.NeverFinished(name)
	}
	return target.Verdict{Target: name, Figure: fmt.Sprintf(format, ours.Max), Status: target.MetIf(ours.Max < bound)}
}

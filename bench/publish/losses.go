package main

import (
	"cmp"
	"math"
	"slices"

	"github.com/headroom/headroom/bench/internal/trial"
)

// tie is the least share by which a peer must be ahead, however steady the runs.
const tie = 0.05

// finishing stands for a column in a loss to a peer that finishes more of its runs.
const finishing = "Finished"

// A loss is one figure of one of our rows, and the peers that beat it.
type loss struct {
	section section
	ours    row
	figure  string
	ahead   []row   // the best first
	factor  float64 // how many times better the best is; infinite against a zero
}

// findLosses returns the worst first.
func findLosses(all results) (losses []loss) {
	for _, s := range sections {
		for _, rows := range all[s.name].byWorkload() {
			for _, ours := range rows {
				for _, c := range append([]column{{finishing, more}}, s.columns...) {
					if l := compare(ours, rows, c); ours.ours() && len(l.ahead) > 0 {
						l.section = s
						losses = append(losses, l)
					}
				}
			}
		}
	}
	slices.SortStableFunc(losses, func(a, b loss) int { return cmp.Compare(b.factor, a.factor) })
	return losses
}

func compare(ours row, rows []row, c column) loss {
	l := loss{ours: ours, figure: c.name}
	for _, theirs := range rows {
		if factor := lead(theirs, ours, c); !theirs.ours() && factor > 1 {
			l.ahead, l.factor = append(l.ahead, theirs), max(l.factor, factor)
		}
	}
	slices.SortStableFunc(l.ahead, func(a, b row) int { return cmp.Compare(lead(b, ours, c), lead(a, ours, c)) })
	return l
}

// lead returns how many times better theirs is, or 0 if it is not better by more than the noise.
func lead(theirs, ours row, c column) float64 {
	t, o := theirs.figure(c.name), ours.figure(c.name)
	if c.name == finishing {
		t, o = finishedShare(theirs), finishedShare(ours)
	}
	factor := o.Median / t.Median
	if c.better == more {
		factor = 1 / factor
	}
	if c.better == neither || t.N == 0 || o.N == 0 || math.IsNaN(factor) || factor <= 1+max(tie, t.Spread(), o.Spread()) {
		return 0
	}
	return factor
}

func finishedShare(r row) trial.Summary {
	return trial.Summarise([]float64{float64(r.Outcomes[trial.Finished]) / float64(r.runs())})
}

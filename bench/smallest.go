package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/bench/internal/workload"
	"github.com/headroom/headroom/internal/testenv/harness"
	"github.com/headroom/headroom/internal/testenv/meter"
)

// slowdown is how much longer than with no limit a workload may take.
const slowdown = 1.25

// The sizes tried lie between these shares of what the default takes with no
// limit, in equal steps of under 5%. Five halvings settle on one of them.
const (
	lowestShare  = 0.35
	highestShare = 1.4
	sizesTried   = 1<<5 - 1
	baselineRuns = 3
)

const smallestSize = "Smallest MiB"

// smallest finds, for each peer, the smallest container in which the workload finishes within slowdown times its
// time with no limit. All peers are held to the same time and tried on the same sizes.
func (p plan) smallest(ctx context.Context, r *harness.Results, w workload.Workload) error {
	if !w.Kind.Comparable() {
		return fmt.Errorf("%s is not a fixed job under a real limit, so it has no smallest container", w.Name)
	}
	unlimited := p.setup(w, peer.Default)
	unlimited.Limit, unlimited.Runs = 0, baselineRuns
	all, err := (&harness.Results{Progress: r.Progress}).Compare(ctx, p.series(unlimited))
	baseline := all[0]
	if err != nil || !baseline.AllFinished() {
		return errors.Join(fmt.Errorf("%s with no limit: %s", w.Name, baseline.Survival()), err)
	}
	sizes := sizesAround(baseline.Figure(meter.Peak).Median*(1<<20) + float64(w.HotFiles))
	r.Notes = append(r.Notes, fmt.Sprintf("%s was tried in %d to %d MiB.", w.Name, sizes[0]>>20, sizes[sizesTried-1]>>20))

	// Peers take turns at each halving, so that drift falls on all alike.
	var found harness.Peers
	var open [][]int64
	for _, name := range p.peersFor(w) {
		open = append(open, sizes)
		found = append(found, harness.Series{
			Workload: w.Name, Peer: name, Ours: peer.IsOurs(name), Columns: []harness.Column{harness.Less(smallestSize)},
			Trials: []harness.Trial{{Outcome: harness.Failed, Detail: "no size tried was enough"}},
		})
	}
	for left := len(sizes); left > 0; left /= 2 {
		for i := range found {
			s := p.setup(w, found[i].Peer)
			s.Limit = open[i][left/2]
			ok, err := p.fits(ctx, s, baseline)
			if err != nil {
				return err
			}
			if r.Logf("%s, %s in %d MiB: fits: %v", w.Name, s.peer, s.Limit>>20, ok); ok {
				found[i].Trials[0] = harness.Measured(meter.Figures{smallestSize: float64(s.Limit >> 20)})
			} else {
				open[i] = open[i][left/2+1:]
			}
		}
	}
	r.Series = append(r.Series, found...)
	if ours := found.Named(peer.Headroom); ours.Trials != nil {
		r.Add(w.Name,
			harness.AtMost("container no larger than a peer's", 1, smallestSize, ours, found.Named(peer.Default)),
			harness.AtMost("container no larger than a peer's", 1, smallestSize, ours, found.Named(peer.Automemlimit)),
			harness.AtMost("aim: container at most 0.70 of the default's", 0.7, smallestSize, ours, found.Named(peer.Default)))
	}
	return nil
}

func sizesAround(bytes float64) []int64 {
	sizes := make([]int64, sizesTried)
	for i := range sizes {
		share := lowestShare * math.Pow(highestShare/lowestShare, float64(i)/(sizesTried-1))
		sizes[i] = max(wholeMiB(bytes*share), leastLimit)
	}
	return sizes
}

// fits goes by two runs out of three for time, which is noisy. One run that
// does not finish is enough to refuse the size.
func (p plan) fits(ctx context.Context, s setup, baseline harness.Series) (bool, error) {
	s.Timeout = 0
	for _, t := range baseline.Trials { // A run that goes on past this has long missed its time, untimed set-up and all.
		s.Timeout = max(s.Timeout, time.Second+2*t.Lifetime)
	}
	quick, slow := 0, 0
	for quick < 2 && slow < 2 {
		t, err := p.run(ctx, s)
		switch {
		case err != nil || t.Outcome != harness.Finished:
			return false, err
		case t.Wall.Seconds() <= slowdown*baseline.Figure(meter.Wall).Median:
			quick++
		default:
			slow++
		}
	}
	return quick == 2, nil
}

package trial

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/bench/internal/workload"
)

// Slowdown is how much longer than with no limit a workload may take.
const Slowdown = 1.25

// The sizes tried lie between these shares of what the default takes with no
// limit, in equal steps of under 5%. Five halvings settle on one of them.
const (
	lowestShare  = 0.35
	highestShare = 1.4
	sizesTried   = 1<<5 - 1
	baselineRuns = 3
)

// A Search holds the smallest containers that one workload needs.
type Search struct {
	Workload string `json:"workload"`
	// Unlimited is the median time of Go's default with no limit.
	Unlimited time.Duration `json:"unlimited_ns"`
	// Lowest and Highest bound the sizes tried.
	Lowest  int64 `json:"lowest_bytes"`
	Highest int64 `json:"highest_bytes"`
	// Smallest is zero for a peer that no size tried was enough for.
	Smallest map[peer.Peer]int64 `json:"smallest_bytes"`
}

// Smallest finds, for each workload and peer, the smallest container in which
// the workload finishes within [Slowdown] times its time with no limit. All
// peers are held to the same time and tried on the same sizes. With an error it
// returns the searches that were complete.
func Smallest(ctx context.Context, plan Plan, run RunFunc) ([]Search, error) {
	var all []Search
	for _, w := range plan.Workloads {
		s, err := search(ctx, plan, w, run)
		if err != nil {
			return all, fmt.Errorf("%s: %w", w.Name, err)
		}
		all = append(all, s)
	}
	return all, nil
}

func search(ctx context.Context, plan Plan, w workload.Workload, run RunFunc) (Search, error) {
	unlimited := plan.caseFor(w, peer.Default)
	unlimited.Limit = 0
	var baseline Series
	for range baselineRuns {
		t, err := run(ctx, unlimited)
		if err != nil {
			return Search{}, err
		}
		if t.Outcome != Finished {
			return Search{}, fmt.Errorf("%s with no limit: %s", t.Outcome, t.Detail)
		}
		baseline.Trials = append(baseline.Trials, t)
	}
	sizes := sizesAround(baseline.Peak().Median + float64(w.HotFiles))
	s := Search{
		Workload:  w.Name,
		Unlimited: time.Duration(baseline.Wall().Median * float64(time.Second)),
		Lowest:    sizes[0],
		Highest:   sizes[len(sizes)-1],
		Smallest:  map[peer.Peer]int64{},
	}
	// A run that goes on past this has long missed its time, untimed set-up and all.
	timeout := time.Second + 2*time.Duration(baseline.Summarise(func(t Trial) float64 { return float64(t.Lifetime) }).Max)

	// Peers take turns at each halving, so that drift falls on all alike.
	open := map[peer.Peer][]int64{}
	peers := peersFor(w, plan.Peers)
	for _, p := range peers {
		open[p], s.Smallest[p] = sizes, 0
	}
	for left := len(sizes); left > 0; left /= 2 {
		for _, p := range peers {
			c := plan.caseFor(w, p)
			c.Limit, c.Timeout = open[p][left/2], timeout
			ok, err := fits(ctx, c, time.Duration(Slowdown*float64(s.Unlimited)), run)
			if err != nil {
				return Search{}, err
			}
			if ok {
				s.Smallest[p] = c.Limit
			} else {
				open[p] = open[p][left/2+1:]
			}
		}
	}
	return s, nil
}

func sizesAround(bytes float64) []int64 {
	sizes := make([]int64, sizesTried)
	for i := range sizes {
		share := lowestShare * math.Pow(highestShare/lowestShare, float64(i)/(sizesTried-1))
		sizes[i] = max(wholeMiB(bytes*share), 6<<20) // Docker's least
	}
	return sizes
}

// fits goes by two runs out of three for time, which is noisy. One run that
// does not finish is enough to refuse the size.
func fits(ctx context.Context, c Case, within time.Duration, run RunFunc) (bool, error) {
	quick, slow := 0, 0
	for quick < 2 && slow < 2 {
		t, err := run(ctx, c)
		switch {
		case err != nil || t.Outcome != Finished:
			return false, err
		case t.Wall <= within:
			quick++
		default:
			slow++
		}
	}
	return quick == 2, nil
}

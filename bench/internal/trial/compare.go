package trial

import "context"

// giveUpAfter bounds the time lost to a peer that hangs.
const giveUpAfter = 2

// Compare runs the plan, and returns a Series for each workload and peer. Peers
// take turns and a different one opens each round, so that drift in the host's
// speed falls on all alike. With an error it returns the runs made so far.
func Compare(ctx context.Context, plan Plan, run RunFunc) ([]Series, error) {
	var all []Series
	for _, w := range plan.Workloads {
		peers := peersFor(w, plan.Peers)
		first, rounds := len(all), 0
		for _, p := range peers {
			c := plan.caseFor(w, p)
			all = append(all, Series{Workload: w.Name, Kind: w.Kind, Peer: p, Limit: c.Limit, Scale: c.Scale})
			rounds = max(rounds, plan.runs(w, p))
		}
		for round := range rounds {
			for turn := range peers {
				s := &all[first+(round+turn)%len(peers)]
				// A peer with fewer runs than there are rounds spreads them over all.
				due := len(s.Trials)*rounds < (round+1)*plan.runs(w, s.Peer)
				if !due || s.Count(TimedOut) >= giveUpAfter {
					continue
				}
				t, err := run(ctx, plan.caseFor(w, s.Peer))
				if err != nil {
					return all, err
				}
				s.Trials = append(s.Trials, t)
			}
		}
	}
	return all, nil
}

package trial

import "context"

// giveUpAfter bounds the time lost to a peer that hangs.
const giveUpAfter = 2

// Compare runs the plan, and returns a Series for each workload and peer. With
// an error it returns the runs made so far.
func Compare(ctx context.Context, plan Plan, run RunFunc) ([]Series, error) {
	var all []Series
	for _, w := range plan.Workloads {
		var series []Series
		for _, p := range peersFor(w, plan.Peers) {
			c := plan.caseFor(w, p)
			series = append(series, Series{Workload: w.Name, Kind: w.Kind, Peer: p, Limit: c.Limit, Scale: c.Scale})
		}
		err := TakeTurns(series,
			func(s Series) int { return plan.runs(w, s.Peer) },
			func(s Series) (Trial, error) { return run(ctx, plan.caseFor(w, s.Peer)) })
		if all = append(all, series...); err != nil {
			return all, err
		}
	}
	return all, nil
}

// TakeTurns adds to each series as many trials as runs asks for. A different
// one opens each round, so that drift in the host's speed falls on all alike.
func TakeTurns(series []Series, runs func(Series) int, run func(Series) (Trial, error)) error {
	rounds := 0
	for _, s := range series {
		rounds = max(rounds, runs(s))
	}
	for round := range rounds {
		for turn := range series {
			s := &series[(round+turn)%len(series)]
			// A peer with fewer runs than there are rounds spreads them over all.
			due := len(s.Trials)*rounds < (round+1)*runs(*s)
			if !due || s.Count(TimedOut) >= giveUpAfter {
				continue
			}
			t, err := run(*s)
			if err != nil {
				return err
			}
			s.Trials = append(s.Trials, t)
		}
	}
	return nil
}

package judge

import (
	"fmt"

	"github.com/headroom/headroom/bench/inflight/internal/stage"
	"github.com/headroom/headroom/bench/inflight/internal/work"
	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/bench/internal/target"
	"github.com/headroom/headroom/bench/internal/trial"
)

var rules = map[work.Kind]func(contest) []target.Verdict{
	work.Burst:    burst,
	work.Overload: overload,
	work.Pointers: pointers,
}

func burst(c contest) []target.Verdict {
	return []target.Verdict{target.AlwaysFinishes(c.ours, work.BurstRuns)}
}

func overload(c contest) []target.Verdict {
	served := finished(c.ours, work.Served)
	return []target.Verdict{
		outlastsOverload(c.ours),
		target.AtLeast("serves at least 0.90 of its best", 0.9, served, finished(c.ours, work.Best), "its best"),
		servesAsMany(served, c, work.RTML80),
		servesAsMany(served, c, work.RTML90),
		worstUnder("normal again within 2 s", 2, finished(c.ours, work.Recovery), "%.2f s"),
	}
}

func outlastsOverload(s trial.Series) target.Verdict {
	v := target.Verdict{Target: "0 kills in 2 minutes", Figure: target.Survival(s), Status: target.MetIf(s.AllFinished())}
	switch shortest := finished(s, work.Lasted).Min; {
	case s.Figure(stage.KilledInProbe).N > 0:
		v.Figure, v.Status = v.Figure+"; killed near the rate that fits", target.Missed
	case v.Status == target.Met && shortest < work.OverloadLength.Seconds():
		v.Figure, v.Status = fmt.Sprintf("%s, in %.0f s", v.Figure, shortest), target.Unmeasured
	}
	return v
}

func servesAsMany(served trial.Summary, c contest, rival peer.Peer) target.Verdict {
	const name = "serves as many as go-rtml"
	theirs := c.peer(rival)
	if killed := theirs.Count(trial.Killed); served.Median > 0 && killed > 0 && killed == len(theirs.Trials) {
		return target.Verdict{Target: name, Figure: fmt.Sprintf("%.1f/s; %s was killed", served.Median, rival), Status: target.Met}
	}
	return target.AtLeast(name, 1, served, finished(theirs, work.Served), rival)
}

func pointers(c contest) []target.Verdict {
	return []target.Verdict{
		{Target: "not killed", Figure: target.Survival(c.ours), Status: target.MetIf(c.ours.AllFinished())},
		target.AtLeast("at least half of the unlimited throughput", 0.5,
			finished(c.ours, work.Operations), finished(c.peer(work.Unlimited), work.Operations), work.Unlimited),
	}
}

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
	work.Backup:   backup,
	work.Pool:     pool,
	work.Flags:    flags,
	work.Stalled:  stalled,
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
		recovers(finished(c.ours, work.Recovery)),
	}
}

func recovers(after trial.Summary) target.Verdict {
	v := worstUnder("normal again within 2 s", 2, after, "%.2f s")
	if after.Max >= work.NormalLength.Seconds() {
		v.Figure = "not within " + v.Figure
	}
	return v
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
		c.atLeast("at least half of the unlimited throughput", 0.5, work.Operations, work.Unlimited),
	}
}

func backup(c contest) []target.Verdict {
	return []target.Verdict{
		c.atMost("peak at most a tenth of before", 0.1, work.PeakResident, work.Making),
		c.atLeast("throughput no less than before", 1, work.Throughput, work.Making),
	}
}

func pool(c contest) []target.Verdict {
	return []target.Verdict{
		worstUnder("the whole process under 85 MiB", 85, finished(c.ours, work.PeakResident), "%.0f MiB"),
		target.AtMost("no more CPU than make", 1, c.ours.CPU(), c.peer(work.Making).CPU(), work.Making),
	}
}

// In flags, one response that is plain or wrong fails the run.
func flags(c contest) []target.Verdict {
	return []target.Verdict{
		c.atMost("allocates at most a hundredth of before", 0.01, work.Allocated, work.NewWriter),
		{Target: "every response compressed and right", Figure: target.Survival(c.ours), Status: target.MetIf(c.ours.AllFinished())},
	}
}

func stalled(c contest) []target.Verdict {
	return []target.Verdict{c.atMost("at most a fifth of gzhttp's resident memory", 0.2, work.Resident, work.Gzhttp)}
}

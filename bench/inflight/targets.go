package main

import (
	"github.com/headroom/headroom/bench/inflight/internal/work"
	"github.com/headroom/headroom/internal/testenv/harness"
	"github.com/headroom/headroom/internal/testenv/meter"
)

// judge sets each of our peers beside the workload's targets.
func judge(r *harness.Results, w work.Workload, all harness.Peers) {
	for _, ours := range all {
		if ours.Ours && len(ours.Trials) > 0 {
			r.Add(w.Name+", "+ours.Peer, verdicts(w.Kind, ours, all)...)
		}
	}
}

func verdicts(kind work.Kind, ours harness.Series, all harness.Peers) []harness.Verdict {
	survives := func(target string) harness.Verdict {
		return harness.Judge(target, ours.AllFinished(), "%s", ours.Survival())
	}
	switch making := all.Named(work.Making); kind {
	case work.Burst:
		return []harness.Verdict{harness.AlwaysFinishes(ours, work.BurstRuns)}
	case work.Overload:
		return []harness.Verdict{
			outlastsOverload(ours),
			harness.Ratio("serves at least 0.90 of its best", ours.Figure(work.Served), ours.Figure(work.Best), "its best", func(ratio float64) bool { return ratio >= 0.9 }),
			servesAsMany(ours, all.Named(work.RTML80)),
			servesAsMany(ours, all.Named(work.RTML90)),
			recovers(ours.Figure(work.Recovery)),
		}
	case work.Mixed:
		tuned, cheap := bestTuned(all), ours.Figure(work.CheapServed)
		return []harness.Verdict{
			harness.AlwaysFinishes(ours, work.MixedRuns),
			harness.AtLeast("at least 0.90 of the tuned limit's useful rate", 0.9, work.Useful, ours, tuned),
			harness.Judge("99% of cheap requests served", cheap.Min >= 99, "%.1f%% at worst", cheap.Min),
		}
	case work.Fits:
		tail, unguarded := ours.Figure(work.LearntTail), all.Named(work.Unguarded).Figure(work.LearntTail)
		return []harness.Verdict{
			survives("not killed"),
			harness.Under("nothing refused", 1, ours.Figure(work.NotServed), "requests"),
			harness.Under("a wait of 3 s at most", 3, ours.Figure(work.LongestDelay), "s"),
			harness.Judge("once learnt, p99 within 10% or 1 ms", tail.Median <= max(1.1*unguarded.Median, unguarded.Median+1),
				"%.1f ms, and %.1f without", tail.Median, unguarded.Median).If(unguarded.N > 0),
		}
	case work.Leak:
		return []harness.Verdict{harness.Under("liveness fails, or the process ends, within 45 s", 45, ours.Seen(work.Hidden), "s")}
	case work.Surprise:
		return []harness.Verdict{survives("not killed")}
	case work.Pointers:
		return []harness.Verdict{
			survives("not killed"),
			harness.AtLeast("at least half of the unlimited throughput", 0.5, work.Operations, ours, all.Named(work.Unlimited)),
		}
	case work.Backup:
		return []harness.Verdict{
			harness.AtMost("peak at most a tenth of before", 0.1, work.PeakResident, ours, making),
			harness.AtLeast("throughput no less than before", 1, work.Throughput, ours, making),
		}
	case work.Pool:
		return []harness.Verdict{
			harness.Under("the whole process under 85 MiB", 85, ours.Figure(work.PeakResident), "MiB"),
			harness.AtMost("no more CPU than make", 1, meter.CPU, ours, making),
		}
	case work.Flags:
		return []harness.Verdict{
			harness.AtMost("allocates at most a hundredth of before", 0.01, work.Allocated, ours, all.Named(work.NewWriter)),
			survives("every response compressed and right"), // One that is plain or wrong fails the run.
		}
	case work.Stalled:
		return []harness.Verdict{harness.AtMost("at most a fifth of gzhttp's resident memory", 0.2, work.Resident, ours, all.Named(work.Gzhttp))}
	}
	return nil
}

// bestTuned returns the concurrency limit that served most and was never killed.
func bestTuned(all harness.Peers) harness.Series {
	best := harness.Series{Peer: "a tuned limit"}
	for _, s := range all {
		if _, tuned := work.Tuned[s.Peer]; tuned && s.AllFinished() && s.Figure(work.Useful).Median > best.Figure(work.Useful).Median {
			best = s
		}
	}
	return best
}

func recovers(after harness.Summary) harness.Verdict {
	v := harness.Under("normal again within 2 s", 2, after, "s")
	if after.Max >= work.NormalLength.Seconds() {
		v.Figure = "not within " + v.Figure
	}
	return v
}

func outlastsOverload(s harness.Series) harness.Verdict {
	shortest, inProbe := s.Figure(work.Lasted).Min, s.Seen(killedInProbe).N
	met := s.AllFinished() && inProbe == 0
	return harness.Judge("0 kills in 2 minutes", met, "%s, in %.0f s; %d killed near the rate that fits", s.Survival(), shortest, inProbe).
		If(!met || shortest >= work.OverloadLength.Seconds())
}

func servesAsMany(ours, theirs harness.Series) harness.Verdict {
	const target = "serves as many as go-rtml"
	if served, killed := ours.Figure(work.Served), theirs.Count(harness.Killed); served.Median > 0 && killed > 0 && killed == len(theirs.Trials) {
		return harness.Judge(target, true, "%.1f/s; %s was killed", served.Median, theirs.Peer)
	}
	return harness.AtLeast(target, 1, work.Served, ours, theirs)
}

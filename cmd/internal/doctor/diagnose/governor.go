package diagnose

import (
	"fmt"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

// governorOf returns the last scrape of headroom's metrics, if it has every kind of use.
func governorOf(facts *evidence.Facts) (g evidence.Governor, ok bool) {
	if n := len(facts.Governors); n > 0 {
		g = facts.Governors[n-1]
	}
	return g, g.Split()
}

// governorIsTroubled reports pressure in any scrape or in the log, or work that was refused in their time.
func governorIsTroubled(facts *evidence.Facts) bool {
	for _, g := range facts.Governors {
		if first := facts.Governors[0].Refused; g.Short() || first.Known && g.Refused.Value > first.Value {
			return true
		}
	}
	return facts.Steering.Troubled != evidence.Origin{}
}

// governorProofs say what the governor made of it.
func governorProofs(g evidence.Governor) (proofs []Proof) {
	if g.Pressure.Known && g.Limit.Known {
		level := [...]string{"normal", "high", "critical"}[min(g.Pressure.Value, 2)]
		proofs = append(proofs, Proof{fmt.Sprintf("headroom reports %s pressure, with %s of %s that the kernel cannot take back",
			level, bytesize.Format(g.Use()), bytesize.Format(g.Limit.Value)), g.Pressure.At})
	}
	if g.Stuck.Value > 0 {
		proofs = append(proofs, Proof{"Refusing work did not help, so the governor has given way", g.Stuck.At})
	}
	if g.Unenforced.Value > 0 {
		proofs = append(proofs, Proof{"Use stayed above a limit and nothing happened, so that limit is not enforced", g.Unenforced.At})
	}
	if g.Refused.Value > 0 {
		verb := "were"
		if g.Observing.Value > 0 {
			verb = "would have been"
		}
		proofs = append(proofs, Proof{fmt.Sprintf("Requests %s refused for want of memory: %d since the start", verb, g.Refused.Value), g.Refused.At})
	}
	return proofs
}

// governorPooled is the part of the memory outside Go that buffer pools hold.
func governorPooled(g evidence.Governor) int64 { return min(g.Pooled.Value, g.Native.Value) }

// footprintOfGovernor is measured residence. Pools are outside Go by design, and no leak of cgo's.
func footprintOfGovernor(g evidence.Governor) goFootprint {
	text := "Go holds " + bytesize.Format(g.Go.Value)
	pooled := governorPooled(g)
	if pooled > 0 {
		text += ", and buffer pools " + bytesize.Format(pooled)
	}
	return goFootprint{g.Go.Value + pooled, g.Go.Value + pooled, true, Proof{text, g.Go.At}}
}

// accountOfGovernor needs no guess, unless there was a kill: a scrape is never of that moment.
func accountOfGovernor(facts *evidence.Facts) (parts []Part, ok bool) {
	g, ok := governorOf(facts)
	if !ok || len(facts.Kills) > 0 {
		return nil, false
	}
	parts = []Part{{"Go", g.Go.Value}}
	if live := min(g.Live.Value, g.Go.Value); live > 0 {
		parts = []Part{{"live heap", live}, {"garbage, stacks and runtime", g.Go.Value - live}}
	}
	parts = append(parts, Part{"buffer pools", governorPooled(g)}, Part{"outside Go", g.Native.Value - governorPooled(g)})
	if g.Limit.Known && !g.OnHost || g.Short() {
		parts = append(parts, Part{"cache", g.Cache.Value}, Part{"tmpfs", g.Tmpfs.Value}, Part{"kernel", g.Kernel.Value}, Part{"other processes", g.Others.Value})
	}
	return parts, true
}

// gcAimOfGovernor is the goal of a heap that only GOGC steers, as in a trial.
func gcAimOfGovernor(facts *evidence.Facts) (gcAim, bool) {
	g, _ := governorOf(facts)
	goal := min(float64(g.Live.Value)*(1+float64(g.GCPercent.Value)/100), bytesize.Max)
	return gcAim{live: g.Live.Value, goal: int64(goal), at: g.Live.At}, g.Observing.Value > 0 && !g.MemoryLimit.Known && g.Live.Known && g.GCPercent.Known
}

// gcThrashInGovernor needs both signs, as gcPace.thrashes does.
func gcThrashInGovernor(facts *evidence.Facts) (Finding, bool) {
	g, ok := governorOf(facts)
	if !ok || !g.MemoryLimit.Known || g.Live.Value < g.MemoryLimit.Value/3*2 || g.CollectorShare.Value < 200_000 {
		return Finding{}, false
	}
	confidence := Medium
	if g.Short() && g.CollectorShare.Value >= 300_000 {
		confidence = High
	}
	return gcThrashFinding(facts, confidence, g.Live.Value, []Proof{
		{fmt.Sprintf("Collection has lately taken %d%% of the CPU", g.CollectorShare.Value/10_000), g.CollectorShare.At},
		{"The live heap is " + bytesize.Format(g.Live.Value), g.Live.At},
	}), true
}

package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

// Healthy is evidence that shows nothing wrong.
const Healthy Kind = "healthy"

// A healthReport gathers what each format says. One doubt is enough to withhold the finding.
type healthReport struct {
	limit   int64
	proofs  []Proof
	doubt   bool
	lasting bool // something was watched over time, and held steady
	outside bool // memory outside Go's heap was seen
	formats int
}

func findHealthy(facts *evidence.Facts, causes []Finding) []Finding {
	if healthDenied(facts, causes) {
		return nil
	}
	if probe, ok := oomKillDenied(facts); ok && probe.Kind == Healthy && !goHasFigures(facts) && len(causes) == 0 {
		return nil // that finding says it, and why the container ended
	}
	limit, _ := memoryLimit(facts)
	h := healthReport{limit: limit.Bytes}
	for _, check := range []func(*evidence.Facts){h.collections, h.readings, h.heaps, h.goroutines, h.process, h.system} {
		before := len(h.proofs)
		if check(facts); len(h.proofs) > before {
			h.formats++
		}
	}
	if proof, finished := jobFinished(facts); finished && (h.doubt || !h.lasting) {
		f := Finding{
			Kind: Healthy, Confidence: Medium, Share: 0.5, Summary: "Nothing is wrong in this evidence: the job finished", Evidence: []Proof{proof},
			Fix: "Change nothing. Its memory grows with its input, so a larger one may not fit.",
		}
		if _, clean, _ := jobEnd(facts); !clean {
			f.Summary = "Nothing is wrong in this evidence: it loaded data that fits, and how it ended was not recorded"
		}
		return []Finding{f}
	}
	if h.doubt || len(h.proofs) == 0 {
		return nil
	}
	f := Finding{Kind: Healthy, Confidence: Medium, Share: 0.5, Summary: "Nothing is wrong in this evidence", Evidence: h.proofs}
	var gaps []string
	if h.lasting {
		f.Summary += ": memory holds steady"
		gaps = append(gaps, "other times and loads")
	} else {
		gaps = append(gaps, "growth over time")
		f.Next = append(f.Next, Step{"To see whether anything grows, under load", "headroom doctor http://localhost:6060/debug/pprof"})
	}
	if !h.outside {
		gaps = append(gaps, "memory outside Go")
		f.Next = append(f.Next, Step{"To see the memory outside Go, and the limit", "headroom doctor --pid PID"})
	}
	if h.limit == 0 {
		gaps = append(gaps, "whether it fits a limit (give one with --limit)")
	}
	f.Fix = "Change nothing. This evidence does not cover " + strings.Join(gaps, ", nor ") + "."
	if !h.outside && goHasFigures(facts) {
		f.Summary = strings.Replace(f.Summary, ": memory holds", ": Go's own memory holds", 1)
	}
	// Go's figures cannot answer one who has seen memory grow. Some seconds of the kernel's alone would miss a slow leak.
	_, worried := growthSaid(facts)
	switch virtual := findVirtualSize(facts, causes); {
	case len(virtual) > 0, worried && !h.outside:
	case h.lasting && !slices.ContainsFunc(facts.Collections, func(c evidence.Collections) bool { return c.Restarted }),
		len(causes) == 0 && h.outside && h.limit > 0 && h.formats > 1 && (goHasFigures(facts) || !processWasSampled(facts)):
		f.Confidence = High
	case len(causes) > 0:
		f.Confidence, f.Share = Low, 0
	}
	return []Finding{f}
}

// healthDenied reports whether something has gone wrong, explained or not.
func healthDenied(facts *evidence.Facts, causes []Finding) bool {
	_, killed := wasKilled(facts)
	_, recorded, _ := recordedMoment(facts)
	return killed || recorded.Short() || governorIsTroubled(facts) || len(facts.Fatals) > 0 ||
		slices.ContainsFunc(causes, func(f Finding) bool { return f.Confidence > Low }) ||
		slices.ContainsFunc(facts.Containers, func(c evidence.Container) bool {
			return c.Eviction.Text != "" || c.ExitCode.Value == 137 && c.FailedProbe.Text == ""
		})
}

func (h *healthReport) note(at evidence.Origin, format string, args ...any) {
	if len(h.proofs) < 8 {
		h.proofs = append(h.proofs, Proof{fmt.Sprintf(format, args...), at})
	}
}

func (h *healthReport) doubtIf(bad bool) { h.doubt = h.doubt || bad }

func (h *healthReport) tight(size int64) bool { return h.limit > 0 && size > h.limit/100*92 }

func (h *healthReport) collections(facts *evidence.Facts) {
	longest, _ := liveTrend(facts)
	for _, run := range collectionsOf(facts) {
		trend, pace := liveTrendOfRun(run), gcLatestPace(run)
		if len(run.Cycles) < 3 {
			continue
		}
		// After a restart the heap climbs back to where it stood.
		refills := longest.Flat && trend.To <= longest.Peak+longest.Peak/10
		h.doubtIf(trend.Grows && !refills || !pace.forced && (pace.cpu > 0.15 || pace.duty > 0.5) ||
			h.tight(run.Cycles[len(run.Cycles)-1].End))
		if trend.Flat {
			h.note(trend.Proof.At, "%s", trend.Proof.Text)
			if pace.cycles > 0 {
				h.note(pace.at, "A collection starts every %s, and they take %.1f%% of the CPU", runtimeSpan(pace.gap), 100*pace.cpu)
			}
			// Without a limit, a large heap may be steady and still not fit, and a hurried collector may be churn.
			h.lasting = h.lasting || (trend.Sure || trend.Settled && h.limit > 0) && pace.gap > 50*time.Millisecond && (h.limit > 0 || trend.Peak < 256*bytesize.MiB)
		}
	}
}

func (h *healthReport) readings(facts *evidence.Facts) {
	whole, _ := liveTrend(facts)
	for _, series := range runtimeSeries(facts) {
		first, last := series[0], series[len(series)-1]
		trend := liveTrendOfSeries(series)
		kept := last.Sys.Value - last.HeapReleased.Value
		h.doubtIf(first.Stacks.Known && last.Stacks.Value > 2*first.Stacks.Value+bytesize.MiB)
		h.doubtIf(trend.Grows && (!whole.Settled || trend.To > whole.To+whole.To/5) || last.GCShare.Value > 150_000 || h.tight(kept) ||
			first.Goroutines.Known && last.Goroutines.Value > first.Goroutines.Value*3/2+100 ||
			len(series) == 1 && (last.Goroutines.Value > 5000 || h.limit == 0 && kept > bytesize.GiB))
		switch live, ok := liveHeapOf(last); {
		case trend.Flat:
			h.note(trend.Proof.At, "%s", trend.Proof.Text)
			gap := gcGapOf(series)
			// With no times, many collections between two readings may be churn.
			cycles := last.Cycles.Value - first.Cycles.Value
			h.lasting = h.lasting || cycles > 0 && (gap == 0 && cycles <= 10*int64(len(series)) || gap > 50*time.Millisecond)
		case ok && last.Sys.Known:
			h.note(live.At, "Go holds %s, for a live heap of about %s", bytesize.Format(kept), bytesize.Format(live.Value))
		}
	}
}

func (h *healthReport) heaps(facts *evidence.Facts) {
	heaps := heapSeries(facts)
	if len(heaps) == 0 {
		return
	}
	first, last := heaps[0].InUse, heaps[len(heaps)-1].InUse
	trend, _ := liveTrend(facts)
	steady := !heapsDiffer(heaps[0], heaps[len(heaps)-1]) || heapsHoldSteady(facts) || growthHasEnded(facts, trend, h.limit)
	h.doubtIf(!steady || h.tight(last.Value))
	switch {
	case heapsDiffer(heaps[0], heaps[len(heaps)-1]):
		h.note(last.At, "The heap in use went from %s to %s over %d profiles", bytesize.Format(first.Value), bytesize.Format(last.Value), len(heaps))
		// A heap of a few MiB that has doubled may be sampling, or the start of a leak.
		h.lasting = h.lasting || last.Value <= first.Value+first.Value/2+bytesize.MiB || len(heaps) > 2
	case last.Value < max(64*bytesize.MiB, h.limit/3):
		h.note(last.At, "The heap has %s in use", bytesize.Format(last.Value))
	default:
		if uses := heapUses(heaps[len(heaps)-1], heapSiteInUse); len(uses) > 0 && loadedAtStart(facts, uses[0].site.Stack) {
			h.note(last.At, "The heap has %s in use, of which %s seems to be loaded at the start, by %s",
				bytesize.Format(last.Value), bytesize.Format(uses[0].inUse), frameName(uses[0].frame))
		}
	}
}

func (h *healthReport) goroutines(facts *evidence.Facts) {
	dumps := crowdDumps(facts)
	n := len(dumps)
	if n == 0 {
		return
	}
	first, last := dumps[0], dumps[n-1]
	h.doubtIf(last.Total > first.Total*3/2+100)
	if n > 1 {
		h.note(last.At, "Goroutines went from %d to %d, with no leak or pile-up among them", first.Total, last.Total)
	} else if last.Total < 20_000 {
		h.note(last.At, "There are %d goroutines, with no leak or pile-up among them", last.Total)
	}
}

func (h *healthReport) process(facts *evidence.Facts) {
	process, _, ok := goResidence(facts)
	if !ok {
		return
	}
	_, grows := offHeapGrowth(facts, process)
	split := processSplitOf(facts)
	h.doubtIf(h.tight((split.ours.held + split.rest) / 10 * 11))
	_, creeps := residentGrowth(facts)
	size := process.Resident
	// Residence rises until the heap has reached its goal once.
	footprint, counted := goFootprintOf(facts, process)
	explained := counted && size.Value <= footprint.kept+8*bytesize.MiB && len(h.proofs) > 0
	h.doubtIf((grows || creeps) && !h.lasting && !explained || h.tight(goAnonymous(process).Value))
	if size.Value < max(h.limit/10*7, footprint.kept+offHeapLeast) {
		h.note(size.At, "%s is resident", bytesize.Format(size.Value))
		h.outside = true
	}
}

func (h *healthReport) system(facts *evidence.Facts) {
	room := func(use evidence.Figure, limit int64) {
		if use.Known && limit > 0 && use.Value <= limit/10*8 {
			h.note(use.At, "%s is in use, of %s", bytesize.Format(use.Value), bytesize.Format(limit))
			h.outside = true
		}
	}
	if g, ok := governorOf(facts); ok {
		for _, proof := range governorProofs(g) {
			h.note(proof.At, "%s", proof.Text)
		}
	}
	for _, c := range facts.Cgroups {
		use := c.Current
		if !use.Known {
			use = c.Anonymous
			use.Value += c.Cache.Value + c.Tmpfs.Value + c.Kernel.Value
		}
		h.doubtIf(c.FullStall.Value >= 100 || h.tight(use.Value-c.InactiveFile.Value) ||
			c.Anonymous.Value > facts.Cgroups[0].Anonymous.Value*3/2+offHeapLeast && c.Limit.Value == facts.Cgroups[0].Limit.Value)
		room(use, h.limit)
	}
	for _, c := range facts.Containers {
		h.doubtIf(c.Limit.Value > 0 && c.Use.Value > c.Limit.Value/100*92)
		room(c.Use, c.Limit.Value)
		if c.FailedProbe.Text != "" {
			h.note(c.FailedProbe.At, "A probe failed, for which Kubernetes ends a container; it was not OOM-killed")
		} else if c.Restarts.Known && c.Restarts.Value == 0 {
			h.note(c.Restarts.At, "The container has not been restarted")
		}
	}
	for _, host := range facts.Hosts {
		if host.Available.Known {
			h.doubtIf(host.Available.Value < host.Total.Value/10)
			room(evidence.Figure{Value: host.Total.Value - host.Available.Value, Known: true, At: host.Available.At}, host.Total.Value)
		}
	}
}

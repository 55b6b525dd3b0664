package policy

import (
	"sort"

	"github.com/headroom/headroom/internal/bytesize"
)

const (
	// spendCPUShare is the cost of GC that a raised GOGC aims at.
	spendCPUShare = 0.02

	// leastSaving is the share of CPU that a raise must be expected to save. A larger heap misses the processor's
	// caches more often, which eats a smaller saving.
	leastSaving = 0.03

	// leastRaise is the least GOGC that is worth setting.
	leastRaise = 130

	// With a target, the extra heap is at most this, and this share of the limit.
	maxExtra      = 256 * bytesize.MiB
	maxExtraShare = 0.25

	// With no target, it is at most this share of the reserve: the heap passes its goal by up to a tenth, and the
	// scavenger keeps another tenth. So a burst that Go's default survives with the reserve to spare still fits.
	extraOfReserve = 0.75

	// Nor is any spent above this share of the limit.
	defaultTargetShare = 0.5
)

// chooseGCPercent returns GOGC: the default, or more for as long as that buys CPU and the memory is spare.
func (t *tick) chooseGCPercent(all bounds, h heap, d Decision) int {
	if t.sample.UsersGCPercent {
		return t.sample.Go.Settings.GCPercent
	}
	pays := t.payoff.update(t.previous, t.sample, t.elapsed)
	t.finalizers.update(t.previous, t.sample, t.elapsed)
	if !d.MayRaiseGCPercent || d.Pressure != Normal || d.Stuck || d.Unenforced || !pays {
		return DefaultGCPercent
	}
	ceiling := t.highestPercent(all, h)
	// A little under the ceiling, so that the live heap can move without a new setting after every collection.
	wanted := min(h.percentFor(t.activity.runwayFor(spendCPUShare)), ceiling-ceiling/16)
	current := t.decision.Settings.GCPercent
	switch {
	case current <= ceiling && current >= wanted-wanted/5 && current <= wanted+wanted/2:
		return max(current, DefaultGCPercent)
	case wanted < leastRaise || t.activity.cpuShareAt(h.baseRunway())-t.activity.cpuShareAt(h.runwayAt(wanted)) < leastSaving:
		return DefaultGCPercent
	}
	return wanted
}

// mayRaiseGCPercent is false where spare memory is not ours to spend: on a host's RAM, with no other limit.
// Nor is it spent on one processor, where giving it back has to queue behind the very code that needs it.
func (t *tick) mayRaiseGCPercent(all bounds) bool {
	hasOwnLimit := all[declaredBound].limit > 0 || all[foundBound].limit > 0 && all[foundBound].kind != Shared
	return hasOwnLimit && t.sample.Go.Processors != 1 && !t.sample.UsersGCPercent && t.config.Target != bytesize.Size(0) &&
		t.sample.Descriptors.plentiful()
}

// highestPercent returns the most GOGC that is affordable.
func (t *tick) highestPercent(all bounds, h heap) int {
	extra := t.affordable(all, h)
	if t.config.Target.Set {
		return h.percentFor(h.baseRunway() + extra)
	}
	// GOGC multiplies whatever the next collection finds alive, before any tick can answer. That may be the whole
	// goal, since what is allocated during a late collection survives it. So the extra heap must fit even then.
	h.live = h.peakLive
	return DefaultGCPercent + sort.Search(100*DefaultGCPercent, func(raise int) bool {
		percent := DefaultGCPercent + raise + 1
		return h.goalAfterTwoCycles(percent)-h.goalAfterTwoCycles(DefaultGCPercent) > extra
	})
}

// affordable returns how much heap may be added to what the program would have without us.
func (t *tick) affordable(all bounds, h heap) int64 {
	extra := int64(maxExtra)
	if !t.config.Target.Set {
		extra = min(extra, t.finalizers.extraHeap())
	}
	for _, b := range all {
		if b.limit == 0 {
			continue
		}
		target, most := share(b.limit, defaultTargetShare), t.partOfReserve(b)-b.expected
		if b.kind == Shared {
			target, most = b.threshold(High), share(b.limit, maxExtraShare)
		} else if t.config.Target.Set {
			target, most = min(t.config.Target.Of(b.limit), b.threshold(High)), share(b.limit, maxExtraShare)
		}
		taken := b.outside + b.expected + b.hotCache + h.limitFor(h.baseRunway())
		// The heap passes its goal a little, and pages that are free are returned late.
		extra = min(extra, most, target-target/16-taken)
	}
	return max(extra, 0)
}

// partOfReserve returns the extra heap that the reserve covers. Each process under a limit takes a part in proportion
// to its use, so that governors which know nothing of each other spend the reserve only once.
func (t *tick) partOfReserve(b bound) int64 {
	part := 1.0
	if !b.ownUse {
		part = min(float64(t.sample.Own)/float64(max(b.use-t.sample.KernelUse, 1)), 1)
	}
	return share(min(b.reserve, share(b.limit, reserveShare)), extraOfReserve*part)
}

package policy

import "github.com/headroom/headroom/internal/bytesize"

const (
	// spendCPUShare is the cost of collection above which memory is spent to lower it.
	spendCPUShare = 0.02

	maxExtra      = 256 * bytesize.MiB
	maxExtraShare = 0.25

	// Nothing is spent above this share of the limit, so a sudden child has far to go before the extra heap is in
	// its way, and the heap has that time to shrink.
	defaultTargetShare = 0.5

	// leastRaise is the least GOGC that saves enough to be worth setting.
	leastRaise = 130
)

// chooseGCPercent returns GOGC: the default, or more for as long as that buys CPU and the memory is spare.
func (t *tick) chooseGCPercent(all bounds, h heap, d Decision) int {
	if t.sample.UsersGCPercent {
		return t.sample.Go.Settings.GCPercent
	}
	if !d.MayRaiseGCPercent || d.Pressure != Normal || d.Stuck || d.Unenforced {
		return DefaultGCPercent
	}
	ceiling := h.percentFor(h.baseRunway() + t.affordable(all, h))
	// A little under the ceiling, so that the live heap can move without a new setting after every collection.
	wanted := min(h.percentFor(t.activity.runwayFor(spendCPUShare)), ceiling-ceiling/16)
	current := t.decision.Settings.GCPercent
	switch {
	case current <= ceiling && current >= wanted-wanted/5 && current <= wanted+wanted/2:
		return max(current, DefaultGCPercent)
	case wanted < leastRaise:
		return DefaultGCPercent
	}
	return wanted
}

// mayRaiseGCPercent is false where spare memory is not ours to spend: on a host's RAM, with no other limit.
// Nor is it spent on one processor, where giving it back has to queue behind the very code that needs it.
func (t *tick) mayRaiseGCPercent(all bounds) bool {
	hasOwnLimit := all[declaredBound].limit > 0 || all[foundBound].limit > 0 && all[foundBound].kind != Shared
	return hasOwnLimit && t.sample.Go.Processors != 1 && !t.sample.UsersGCPercent && t.config.Target != bytesize.Size(0)
}

// affordable returns how much heap may be added to what the program would have without us.
func (t *tick) affordable(all bounds, h heap) int64 {
	extra := int64(maxExtra)
	for _, b := range all {
		if b.limit == 0 {
			continue
		}
		target := share(b.limit, defaultTargetShare)
		if b.kind == Shared {
			target = b.threshold(High)
		} else if t.config.Target.Set {
			target = min(t.config.Target.Of(b.limit), b.threshold(High))
		}
		taken := b.outside + b.expected + b.hotCache + h.limitFor(h.baseRunway())
		// The heap passes its goal a little, and pages that are free are returned late.
		extra = min(extra, share(b.limit, maxExtraShare), target-target/16-taken)
	}
	return max(extra, 0)
}

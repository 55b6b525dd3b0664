package advise

import (
	"cmp"
	"time"
)

// startTime returns when a container last started, or else its pod, in seconds; or 0.
func (h *history) startTime(id instanceID) float64 {
	return cmp.Or(h.starts[id], h.starts[instanceID{id.place, id.pod, ""}])
}

// sawStart reports whether a container was sampled from its start. Many programs need most while they load.
func (h *history) sawStart(id instanceID, c *instance) bool {
	if c.last < 0 {
		return false
	}
	appeared := h.scraped[id.place.Value().cluster].has(c.first - 1)
	if c.restarts.value >= 1 && !appeared && c.seen.count() > c.last-c.first {
		return true // sampled throughout, so also when it restarted
	}
	started := h.startTime(id)
	if started == 0 {
		return c.restarts.value >= 1 || appeared
	}
	slot := h.window.slot(started)
	if c.seen.has(slot) && c.seen.has(slot-1) {
		return true
	}
	// The first slot's samples run up to its end, unless the container ended in it too.
	firstSample := h.window.slotEnd(c.first - 1)
	if c.last > c.first {
		firstSample = h.window.slotEnd(c.first) - c.inFirst*h.interval.Seconds()
	}
	slack := 5*time.Minute + h.interval
	return started >= firstSample-slack.Seconds() && (slot <= c.first || c.seen.has(slot))
}

// countKills counts an instance's OOM kills. Kubernetes keeps only the last reason, so the count is a lower bound.
func (h *history) countKills(u *usage, id instanceID, c *instance) {
	restarts := int(min(c.restarts.value, 1e6))
	u.sigkilled = u.sigkilled || c.sigkill.known
	var kills int
	startedIn := h.window.slot(h.startTime(id))
	switch {
	case c.killedIn < 0:
		if !c.endedOtherwise {
			u.unexplainedStops += restarts
		}
	case restarts > 0 && !c.endedOtherwise:
		kills = restarts
	case restarts == 0 && c.restarts.known && !c.endedKilled && c.first == 0 && c.last >= 0 && startedIn < 0:
		u.killedBefore = true
	default:
		kills = 1
	}
	// The kubelet also counts a child that was killed while the container lived on.
	// What its first sample already has is from before the window, unless the container began in it.
	before := c.oomEventsAtFirst
	if c.first > 0 && startedIn >= 0 {
		before = optionalFloat{}
	}
	kills = max(kills, int(min(c.oomEvents.value-before.value, 1e6)))
	u.killedBefore = u.killedBefore || before.known
	if kills > 0 {
		u.kills += kills
		slot := c.killedIn
		if slot < 0 {
			slot = c.last
		}
		// The last slot may hold the pod that replaced it too.
		u.killedUnder = max(u.killedUnder, cmp.Or(c.limit.at(slot-1), c.peak.value))
	}
}

package advise

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/headroom/headroom/internal/bytesize"
)

type usageID struct {
	workload  object
	container string
}

// A usage is the history of one container of a workload, over all of its pods. It is all that a verdict rests on.
type usage struct {
	batch, init bool // batch is a Job or a CronJob
	periodic    bool // a CronJob, which is alive between its runs
	pods        int  // that were sampled
	running     int
	samples     float64
	history     time.Duration

	limit, request optionalFloat // now; known and 0 if none is set
	undeclared     bool          // the kubelet enforces a limit that kube-state-metrics does not list
	podLimit       bool          // the limit is its pod's, and it has none of its own
	beside         float64       // the peaks of the others under that limit, summed
	peak, typical  float64
	anonymous      optionalFloat // the peak without file cache
	latest         float64
	growth         float64 // bytes a day
	signals        signals // the worst of any pod; GOMEMLIMIT as it is now

	kills            int
	killsKnown       bool
	killedUnder      float64 // the highest limit under which it was killed
	killedBefore     bool    // the window
	unexplainedStops int
	sigkilled        bool // it ended with status 137, for whatever reason
	sawStart         bool

	curve  curve
	seen   slotSet
	newest *instance
	named  string // the newest's pod
}

func (h *history) usage(id instanceID) *usage {
	key := usageID{h.owners.workload(id), id.container}
	u := h.usages[key]
	if u == nil {
		kind := key.workload.kind
		u = &usage{batch: kind == "Job" || kind == "CronJob", periodic: kind == "CronJob"}
		h.usages[key] = u
	}
	return u
}

// usualInterval returns the usual time between samples, from the containers that filled a slot; or 0.
func (h *history) usualInterval() time.Duration {
	var counts []float64
	for _, c := range h.instances {
		if c.seen.count() >= 3 {
			counts = append(counts, c.mostInSlot)
		}
	}
	if len(counts) == 0 {
		return 0
	}
	slices.Sort(counts)
	// Before version 3, Prometheus counts a sample on a slot's edge in both slots.
	count := max(counts[len(counts)/2], 1)
	round := func(count float64) bool {
		seconds := h.window.step.Seconds() / count
		return seconds == math.Floor(seconds) && (math.Mod(seconds, 30) == 0 || math.Mod(60, seconds) == 0)
	}
	if count > 1 && !round(count) && round(count-1) {
		count--
	}
	return (h.window.step / time.Duration(min(count, 1e6))).Round(time.Second)
}

// aggregate adds every instance to its usage, and returns the time of the latest sample.
func (h *history) aggregate() time.Time {
	var latest float64
	for _, c := range h.instances {
		latest = max(latest, c.lastSample.value)
	}
	h.placeSignals()
	for id, c := range h.instances {
		u := h.usage(id)
		if c.last >= 0 {
			u.pods++
		}
		if c.lastSample.known && latest-c.lastSample.value <= max(2.5*h.interval.Seconds(), 120) {
			u.running++
		}
		u.init = u.init || c.init
		u.samples += c.samples
		u.seen.addAll(c.seen)
		u.peak = max(u.peak, c.peak.value)
		if c.anonymous.known {
			u.anonymous.raise(c.anonymous.value)
		}
		u.sawStart = u.sawStart || h.sawStart(id, c)
		h.countKills(u, id, c)
		if s := h.signals[id]; s != nil {
			for which, f := range s {
				if f.known && signal(which) != goMemoryLimit {
					u.signals[which].raise(f.value)
				}
			}
		}
		if u.newest == nil || cmp.Or(compareAge(c, u.newest), cmp.Compare(id.pod, u.named)) > 0 {
			u.newest, u.named = c, id.pod
		}
	}
	for key, u := range h.usages {
		h.finish(u, instanceID{key.workload.place, u.named, key.container})
	}
	return time.Unix(int64(cmp.Or(latest, h.window.slotEnd(h.lastSlot))), 0)
}

// placeSignals gives the Go series that name no container to the largest one of their pod.
func (h *history) placeSignals() {
	largest := map[instanceID]instanceID{}
	for id, c := range h.instances {
		pod := instanceID{id.place, id.pod, ""}
		if other, ok := largest[pod]; h.signals[pod] != nil && (!ok || c.peak.value > h.instances[other].peak.value) {
			largest[pod] = id
		}
	}
	for pod, id := range largest {
		own := cmp.Or(h.signals[id], new(signals))
		for which, f := range h.signals[pod] {
			own[which] = cmp.Or(own[which], f)
		}
		h.signals[id] = own
	}
}

// compareAge puts last the instance that tells the workload's present settings. A finished pod may be listed for days.
func compareAge(a, b *instance) int {
	if apart := a.lastSample.value - b.lastSample.value; math.Abs(apart) > 120 {
		return cmp.Compare(apart, 0)
	}
	return cmp.Or(cmp.Compare(a.last, b.last), cmp.Compare(a.first, b.first), cmp.Compare(b.inFirst, a.inFirst), cmp.Compare(a.limit.last, b.limit.last))
}

func (h *history) finish(u *usage, newest instanceID) {
	c := u.newest
	slot := max(c.last, c.limit.last, c.request.last)
	// A setting with no series is not set, if whatever reports such settings knows the pod.
	described := h.owners.knows(newest) || c.restarts.known || len(c.request.changes) > 0 || len(c.limit.changes) > 0 && !c.limit.ofCgroup
	u.limit = optionalFloat{c.limit.at(slot), len(c.limit.changes) > 0 || described && !h.lacks(limitsMetric)}
	u.undeclared = c.limit.ofCgroup && u.limit.value > 0 && described
	u.podLimit = u.undeclared && h.found[limitsMetric]
	// Kubernetes gives a request to every container that has a limit.
	u.request = optionalFloat{c.request.at(slot), c.request.at(slot) > 0 || described && u.limit.known && u.limit.value == 0 && !h.lacks(requestsMetric)}
	u.killsKnown = c.restarts.known || h.found[lastEndingMetric] && !h.found[restartsMetric] && described
	if s := h.signals[newest]; s != nil && s[goMemoryLimit].value <= bytesize.Max {
		u.signals[goMemoryLimit] = s[goMemoryLimit]
	}

	// The first and last slots are half full on average.
	slots := u.seen.count()
	if u.batch {
		slots = len(u.curve.peaks)
	}
	u.history = time.Duration(max(slots-1, 0)) * h.window.step
	if peaks := u.curve.peaks; len(peaks) > 0 {
		u.typical, u.latest = min(quantile(peaks, 0.95), u.peak), float64(peaks[len(peaks)-1])
	}
	u.growth = max(u.growth, u.curve.growth(h.window.step))
}

func (h *history) lacks(metric string) bool {
	return slices.ContainsFunc(h.problems, func(p Problem) bool { return p.Kind == Missing && p.Metric == metric })
}

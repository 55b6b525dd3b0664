package advise

import (
	"cmp"
	"sync"
	"time"
	"unique"

	"github.com/headroom/headroom/cmd/internal/sizing/advise/promapi"
	"github.com/headroom/headroom/internal/bytesize"
)

const (
	limitsMetric     = "kube_pod_container_resource_limits"
	requestsMetric   = "kube_pod_container_resource_requests"
	restartsMetric   = "kube_pod_container_status_restarts_total"
	lastEndingMetric = "kube_pod_container_status_last_terminated_reason"
	exitCodeMetric   = "kube_pod_container_status_last_terminated_exitcode"
)

// A history is what Prometheus has told so far.
type history struct {
	window  window
	options Options

	mu        sync.Mutex
	instances map[instanceID]*instance
	starts    map[instanceID]float64  // with no container, of the pod
	signals   map[instanceID]*signals // with no container, where the scraper does not name it
	owners    owners
	usages    map[usageID]*usage
	scraped   map[string]*slotSet // by cluster
	lastSlot  int
	interval  time.Duration   // between scrapes, or 0 if unknown
	found     map[string]bool // by metric
	problems  []Problem
	queries   int
}

func newHistory(w window, o Options) *history {
	return &history{
		window: w, options: o, owners: owners{of: map[object]object{}},
		instances: map[instanceID]*instance{}, starts: map[instanceID]float64{}, signals: map[instanceID]*signals{},
		usages: map[usageID]*usage{}, scraped: map[string]*slotSet{}, found: map[string]bool{},
	}
}

type place struct{ cluster, namespace string }

type instanceID struct {
	place          unique.Handle[place]
	pod, container string
}

// A optionalFloat is a number that may be missing, which differs from zero.
type optionalFloat struct {
	value float64
	known bool
}

func (f *optionalFloat) raise(value float64) { *f = optionalFloat{max(f.value, value), true} }

// An instance is one container of one pod.
type instance struct {
	seen                         slotSet
	first, last                  int     // slots; last is -1 if it was never sampled
	samples, inFirst, mostInSlot float64 // numbers of samples
	peak, anonymous, lastSample  optionalFloat

	limit, request              setting
	restarts, sigkill           optionalFloat
	oomEvents, oomEventsAtFirst optionalFloat // the counter's highest and lowest
	killedIn                    int           // the last slot that tells of an OOM kill, or -1
	endedKilled, endedOtherwise bool          // for good, by a kill; at any time, for another reason
	init                        bool
}

// A setting is a limit or a request over time. A pod of a StatefulSet keeps its name when they change.
type setting struct {
	changes  []change
	last     int
	ofCgroup bool // the kubelet told it, and kube-state-metrics did not
}

type change struct {
	slot  int
	bytes float64
}

// at returns the setting in a slot, or 0. Two scrapers may see a pod's end a slot apart.
func (s setting) at(slot int) (bytes float64) {
	for i, c := range s.changes {
		if slot <= s.last+1 && (i == 0 || c.slot <= slot) {
			bytes = c.bytes
		}
	}
	return bytes
}

// A signal is a sign of memory pressure, at its worst in the window.
type signal int

const (
	gcRate        signal = iota // collections a second
	gcShare                     // of the CPU
	gcLimiter                   // above 0 if the runtime capped the collector's CPU
	goMemoryLimit               // as last set
	majorFaults                 // a second
	stalled                     // share of time waiting for memory
	signalCount
)

type signals [signalCount]optionalFloat

func (h *history) id(s promapi.Series) instanceID {
	where := unique.Make(place{s.Labels[h.options.ClusterLabel], exportedLabel(s, "namespace")})
	return instanceID{where, exportedLabel(s, "pod"), exportedLabel(s, "container")}
}

// exportedLabel returns a label as its exporter wrote it. Scraped without honor_labels, the plain name is the exporter's own.
func exportedLabel(s promapi.Series, label string) string {
	return cmp.Or(s.Labels["exported_"+label], s.Labels[label])
}

func (h *history) instance(s promapi.Series) *instance {
	id := h.id(s)
	c := h.instances[id]
	if c == nil {
		c = &instance{last: -1, killedIn: -1}
		h.instances[id] = c
	}
	c.init = c.init || s.Labels["init"] != ""
	return c
}

func (h *history) slotOf(p promapi.Point) int { return max(h.window.slot(p.Time), 0) }

func (h *history) readCounts(s promapi.Series) {
	c := h.instance(s)
	c.first, c.inFirst = h.slotOf(s.Points[0]), s.Points[0].Value
	for _, p := range s.Points {
		c.last = h.slotOf(p)
		c.seen.add(c.last)
		c.samples += p.Value
		c.mostInSlot = max(c.mostInSlot, p.Value)
	}
	cluster := s.Labels[h.options.ClusterLabel]
	if h.scraped[cluster] == nil {
		h.scraped[cluster] = new(slotSet)
	}
	h.scraped[cluster].addAll(c.seen)
	h.lastSlot = max(h.lastSlot, c.last)
}

func (h *history) readInto(field func(*instance) *optionalFloat) func(promapi.Series) {
	return func(s promapi.Series) { field(h.instance(s)).raise(s.Points[0].Value) }
}

func (h *history) readSetting(field func(*instance) *setting) func(promapi.Series) {
	return func(s promapi.Series) {
		read := setting{ofCgroup: s.Labels["cgroup"] != ""}
		for _, p := range s.Points {
			if p.Value > bytesize.Max { // cgroup v1's way to say that there is no limit
				p.Value = 0
			}
			if read.last = h.slotOf(p); len(read.changes) == 0 || read.changes[len(read.changes)-1].bytes != p.Value {
				read.changes = append(read.changes, change{read.last, p.Value})
			}
		}
		*field(h.instance(s)) = read
	}
}

func (h *history) readEnding(current bool) func(promapi.Series) {
	return func(s promapi.Series) {
		c := h.instance(s)
		if s.Labels["reason"] != "OOMKilled" {
			c.endedOtherwise = c.endedOtherwise || !current
			return
		}
		c.killedIn = max(c.killedIn, h.slotOf(s.Points[len(s.Points)-1]))
		c.endedKilled = c.endedKilled || current
	}
}

func (h *history) readStart(s promapi.Series) { h.starts[h.id(s)] = s.Points[0].Value }

func (h *history) readSignal(which signal) func(promapi.Series) {
	return func(s promapi.Series) {
		id := h.id(s)
		if h.signals[id] == nil {
			h.signals[id] = new(signals)
		}
		h.signals[id][which].raise(s.Points[0].Value)
	}
}

func (h *history) readOwner(kind, nameLabel string) func(promapi.Series) {
	return func(s promapi.Series) {
		where, l := h.id(s).place, s.Labels
		owner := object{where, cmp.Or(l["owner_kind"], l["created_by_kind"]), cmp.Or(l["owner_name"], l["created_by_name"])}
		h.owners.add(object{where, kind, exportedLabel(s, nameLabel)}, owner)
	}
}

func (h *history) readPeaks(s promapi.Series) {
	c, u := h.instance(s), h.usage(h.id(s))
	var own curve
	for _, p := range s.Points {
		if p.Value > 0 && p.Value <= bytesize.Max {
			c.peak.raise(p.Value)
			own.raise(h.slotOf(p), p.Value)
			u.curve.raise(h.slotOf(p), p.Value)
		}
	}
	// A leak counts though its pod has been replaced, unless that is long enough ago for it to have been fixed.
	if h.window.slotEnd(h.lastSlot)-h.window.slotEnd(c.last) <= (2 * day).Seconds() {
		u.growth = max(u.growth, own.growth(h.window.step))
	}
}

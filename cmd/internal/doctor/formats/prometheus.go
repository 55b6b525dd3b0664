package formats

import (
	"bytes"
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/unwrap"
	"github.com/headroom/headroom/cmd/internal/lazyregexp"
)

const (
	promMaxSeries  = 256
	promMaxSamples = 1024 // of one scrape; only pools have more than one of a name
)

// A promParser reads the metrics of Go's collector, of the process, of cAdvisor and of headroom. It goes line by line,
// since a paste is seldom a whole exposition.
type promParser struct {
	facts     *evidence.Facts
	series    map[string]*promScrape
	order     []*promScrape
	runtime   []evidence.RuntimeStats
	cgroups   []evidence.Cgroup
	governors []evidence.Governor
}

// A promScrape is the samples of one process or container, until one of them comes again.
type promScrape struct {
	evidence.Snapshot
	labels    string
	container bool
	samples   map[string]promSample
}

type promSample struct {
	value float64
	at    evidence.Origin
}

// promNames gives each metric that is read a short name. Names from runtime/metrics share those of MemStats.
var promNames = map[string]string{
	"go_memstats_sys_bytes": "sys", "go_memory_classes_total_bytes": "sys'",
	"go_memstats_heap_alloc_bytes": "alloc", "go_memory_classes_heap_objects_bytes": "alloc'",
	"go_memstats_alloc_bytes":         "alloc''",
	"go_memstats_heap_released_bytes": "released", "go_memory_classes_heap_released_bytes": "released'",
	"go_memstats_stack_inuse_bytes": "stacks", "go_memory_classes_heap_stacks_bytes": "stacks'",
	"go_memstats_next_gc_bytes": "goal", "go_gc_heap_goal_bytes": "goal'",
	"go_memstats_alloc_bytes_total": "total", "go_gc_heap_allocs_bytes_total": "total'",
	"go_gc_duration_seconds_count": "cycles", "go_gc_cycles_total_gc_cycles_total": "cycles'",
	"go_goroutines": "goroutines", "go_sched_goroutines_goroutines": "goroutines'",
	"go_memstats_heap_inuse_bytes": "inuse", "go_memory_classes_heap_unused_bytes": "unused",
	"go_memstats_heap_idle_bytes": "idle", "go_memory_classes_heap_free_bytes": "free",
	"go_memstats_heap_sys_bytes": "heap", "go_gc_heap_live_bytes": "live", "go_threads": "threads",
	"go_gc_gomemlimit_bytes": "gomemlimit", "go_gc_gogc_percent": "gogc",
	"go_gc_cycles_forced_gc_cycles_total": "forced", "go_gc_limiter_last_enabled_gc_cycle": "limiter",
	"go_memstats_gc_cpu_fraction": "gc share", "go_memstats_last_gc_time_seconds": "last gc",
	"go_cpu_classes_gc_total_cpu_seconds_total": "gc cpu", "go_cpu_classes_total_cpu_seconds_total": "cpu",
	"go_cpu_classes_gc_mark_idle_cpu_seconds_total": "gc idle cpu",

	// OpenTelemetry's.
	"go_goroutine_count": "goroutines''", "go_memory_gc_goal_bytes": "goal''", "go_memory_limit_bytes": "gomemlimit'",
	"go_config_gogc_percent": "gogc'", "go_memory_allocated_bytes_total": "total''", "go_memory_used_bytes": "used",
	"process_runtime_go_goroutines": "goroutines''", "process_runtime_go_mem_heap_alloc_bytes": "alloc''",

	"process_resident_memory_bytes": "resident", "process_virtual_memory_bytes": "virtual",
	"process_virtual_memory_max_bytes": "virtual limit", "process_start_time_seconds": "started",
	"process_open_fds": "files",

	"container_memory_usage_bytes": "usage", "container_memory_working_set_bytes": "working set",
	"container_memory_rss": "rss", "container_memory_cache": "cache", "container_memory_mapped_file": "mapped",
	"container_memory_kernel_usage": "kernel", "container_memory_max_usage_bytes": "peak",
	"container_memory_total_active_file_bytes": "active", "container_memory_total_inactive_file_bytes": "inactive",
	"container_memory_failcnt": "hits", "container_oom_events_total": "kills",
	"container_spec_memory_limit_bytes": "limit",
}

var promLabel = lazyregexp.New(`(\w+)="((?:[^"\\]|\\.)*)"`)

func openPrometheus(facts *evidence.Facts) parser {
	return &promParser{facts: facts, series: map[string]*promScrape{}}
}

func (p *promParser) line(l *unwrap.Line) {
	text := trim(l.Text)
	container := bytes.HasPrefix(text, []byte("container_"))
	// A name with dots stands in quotes, before the labels.
	if bytes.HasPrefix(text, []byte(`{"headroom.`)) {
		text = text[2:]
	}
	ours := bytes.HasPrefix(text, []byte("headroom"))
	if !container && !ours && !bytes.HasPrefix(text, []byte("go_")) && !bytes.HasPrefix(text, []byte("process_")) {
		return
	}
	end := bytes.IndexAny(text, "{ \t\"")
	if end < 0 || len(text) > 4096 {
		return
	}
	name, known := promNames[string(text[:end])]
	if ours {
		name, known = promOurKey(string(text[:end]), string(text[end:]))
	}
	if !known {
		return
	}
	rest, labels := string(text[end:]), ""
	if i := strings.LastIndexByte(rest, '}'); i >= 0 {
		labels, rest = rest[:i], rest[i+1:]
	}
	// promtool prints "=> value @[time]".
	fields := strings.Fields(strings.Replace(rest, "=>", "", 1))
	if len(fields) == 0 {
		return
	}
	value, err := strconv.ParseFloat(fields[0], 64)
	if err != nil || math.IsNaN(value) || container && promOfPod(labels) {
		return
	}
	if name == "used" && strings.Contains(labels, `"stack"`) {
		name = "stacks''"
	}
	from := l.Snapshot()
	if len(fields) > 1 {
		if ms, err := strconv.ParseInt(fields[1], 10, 64); err == nil && ms > 1e12 && ms < 1e13 {
			from.Time = time.UnixMilli(ms)
		}
	}
	p.add(promIdentity(labels), container, name, promSample{value, l.At}, from)
}

// promOfPod reports whether cAdvisor's sample is of a sandbox, a whole pod or the machine, which would count twice.
func promOfPod(labels string) bool {
	return strings.Contains(labels, `container="POD"`) || strings.Contains(labels, `id="/"`) ||
		strings.Contains(labels, `container=""`) && strings.Contains(labels, "kubepods")
}

func promIdentity(labels string) string {
	var kept []string
	for _, m := range promLabel().FindAllStringSubmatch(labels, -1) {
		switch m[1] {
		case "instance", "job", "pod", "container", "namespace", "name", "id", "app", "service":
			kept = append(kept, m[0])
		}
	}
	return strings.Join(kept, ",")
}

func (p *promParser) add(labels string, container bool, name string, sample promSample, from evidence.Snapshot) {
	key := strconv.FormatBool(container) + labels
	s := p.series[key]
	if s == nil {
		if len(p.series) == promMaxSeries {
			return
		}
		s = &promScrape{labels: labels, container: container, samples: map[string]promSample{}}
		p.series[key], p.order = s, append(p.order, s)
	}
	if _, again := s.samples[name]; again {
		p.flush(s)
	}
	if len(s.samples) == 0 {
		s.Snapshot = from
	}
	if len(s.samples) < promMaxSamples {
		s.samples[name] = sample
	}
}

func (p *promParser) flush(s *promScrape) {
	if s.container {
		p.cgroups = appendThinned(p.cgroups, s.cgroup())
	} else {
		stats := s.stats()
		if g, ok := s.governor(); ok {
			// client_golang leaves these out by default.
			stats.Live, stats.MemoryLimit, stats.GCPercent = cmp.Or(stats.Live, g.Live), cmp.Or(stats.MemoryLimit, g.MemoryLimit), cmp.Or(stats.GCPercent, g.GCPercent)
			p.governors = appendThinned(p.governors, g)
		}
		p.runtime = appendThinned(p.runtime, stats)
	}
	clear(s.samples)
}

func (s *promScrape) figure(name string) evidence.Figure {
	for _, alias := range []string{name, name + "'", name + "''"} {
		if sample, ok := s.samples[alias]; ok {
			return floatFigure(sample.value, sample.at)
		}
	}
	return evidence.Figure{}
}

func (s *promScrape) time(name string) time.Time {
	if seconds := s.samples[name].value; seconds > 1e9 && seconds < 9e9 {
		return time.UnixMilli(int64(seconds * 1000))
	}
	return time.Time{}
}

// promOrSum returns the figure if it is known, and else the sum of its parts.
func promOrSum(figure, a, b evidence.Figure) evidence.Figure {
	if figure.Known || !a.Known || !b.Known {
		return figure
	}
	return evidence.Known(a.Value+b.Value, a.At)
}

func (s *promScrape) stats() evidence.RuntimeStats {
	f := s.figure
	r := evidence.RuntimeStats{
		Snapshot: s.Snapshot, Series: s.labels, Started: s.time("started"), LastGC: s.time("last gc"),
		Sys: f("sys"), HeapAlloc: f("alloc"), HeapReleased: f("released"), Stacks: f("stacks"), NextGC: f("goal"),
		HeapInuse: promOrSum(f("inuse"), f("alloc"), f("unused")), HeapIdle: promOrSum(f("idle"), f("free"), f("released")),
		TotalAlloc: f("total"), Cycles: f("cycles"), ForcedCycles: f("forced"), LimiterCycle: f("limiter"), Live: f("live"),
		Goroutines: f("goroutines"), Threads: f("threads"), OpenFiles: f("files"), MemoryLimit: f("gomemlimit"), GCPercent: f("gogc"),
		Resident: f("resident"), Virtual: f("virtual"), VirtualLimit: f("virtual limit"),
	}
	if held := promOrSum(r.Sys, f("used"), r.Stacks); !r.Sys.Known && held.Known {
		r.Sys, r.HeapReleased = held, evidence.Known(0, held.At)
	}
	r.HeapSys = promOrSum(f("heap"), r.HeapInuse, r.HeapIdle)
	// "Off" is printed as the largest number there is.
	if sample, ok := s.samples["gomemlimit"]; ok && !r.MemoryLimit.Known {
		r.MemoryLimit = evidence.Known(math.MaxInt64, sample.at)
	}
	if sample, ok := s.samples["gogc"]; ok && !r.GCPercent.Known {
		r.GCPercent = evidence.Known(-1, sample.at)
	}
	if sample, ok := s.samples["gc share"]; ok {
		r.GCShare = floatFigure(sample.value*1e6, sample.at)
	} else if sample, ok := s.samples["gc cpu"]; ok {
		r.GCShare = floatFigure((sample.value-s.samples["gc idle cpu"].value)/s.samples["cpu"].value*1e6, sample.at)
	}
	// A scrape has no time of its own, but the last collection is at most two minutes old.
	now := r.Time
	if now.IsZero() {
		now = r.LastGC
	}
	if !r.Started.IsZero() && now.After(r.Started) {
		r.Uptime = now.Sub(r.Started)
	}
	return r
}

func (s *promScrape) cgroup() evidence.Cgroup {
	f := s.figure
	c := evidence.Cgroup{
		Snapshot: s.Snapshot, Current: f("usage"), Anonymous: f("rss"), Cache: f("cache"), Mapped: f("mapped"),
		Peak: f("peak"), ActiveFile: f("active"), InactiveFile: f("inactive"), LimitHits: f("hits"), Kills: f("kills"),
	}
	if limit := f("limit"); limit.Value > 0 {
		c.Limit = limit
	}
	if kernel := f("kernel"); kernel.Value > 0 {
		c.Kernel = kernel
	}
	// The working set is the use less the inactive file cache.
	if set := f("working set"); !c.Current.Known {
		c.Current = set
	} else if set.Known && !c.InactiveFile.Known {
		c.InactiveFile = evidence.Known(max(c.Current.Value-set.Value, 0), set.At)
	}
	// tmpfs counts as cache, but is on neither list of file pages.
	if files := c.ActiveFile.Value + c.InactiveFile.Value; c.ActiveFile.Known && c.InactiveFile.Known && c.Cache.Value >= files {
		c.Tmpfs, c.Cache.Value = evidence.Figure{Value: c.Cache.Value - files, Known: c.Cache.Known, At: c.Cache.At}, files
	}
	return c
}

func (p *promParser) end() bool {
	for _, s := range p.order {
		p.flush(s)
	}
	p.facts.Runtime = append(p.facts.Runtime, p.runtime...)
	p.facts.Cgroups = append(p.facts.Cgroups, p.cgroups...)
	p.facts.Governors = append(p.facts.Governors, p.governors...)
	for _, r := range p.runtime {
		if r.VirtualLimit.Value > 0 {
			p.facts.Limits = append(p.facts.Limits, evidence.Limit{Bytes: r.VirtualLimit.Value, Kind: evidence.AddressLimit, At: r.VirtualLimit.At})
		}
	}
	for _, c := range p.cgroups {
		if c.Limit.Known {
			p.facts.Limits = append(p.facts.Limits, evidence.Limit{Bytes: c.Limit.Value, Kind: evidence.ContainerLimit, At: c.Limit.At})
		}
	}
	return len(p.order) > 0
}

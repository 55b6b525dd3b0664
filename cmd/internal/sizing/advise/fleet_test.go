package advise

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/testenv/fleettest"
)

const (
	longAgo = -30 * day
	mib     = bytesize.MiB
)

type (
	pod    = fleettest.Pod
	curves = map[string]fleettest.Curve
)

var (
	daily    = fleettest.Daily
	constant = fleettest.Constant
)

// steady is a curve of so many MiB.
func steady(size float64) fleettest.Curve { return constant(size * mib) }

// testFleet has a workload for each rule, with a limit and a request of 1 GiB unless it says otherwise.
func testFleet(end time.Time) *fleettest.Fleet {
	f := &fleettest.Fleet{End: end, Span: 7 * day, Interval: 5 * time.Minute}
	add := func(p pod, kind, owner, name string, from, to time.Duration) {
		p.OwnerKind, p.OwnerName, p.Name, p.From, p.To = kind, owner, name, from, to
		p.Namespace, p.Container = cmp.Or(p.Namespace, "shop"), cmp.Or(p.Container, "app")
		if p.Limit == 0 && p.Request == 0 {
			p.Limit, p.Request = 1024, 1024
		}
		f.AddPod(p)
	}
	generation := func(name, hash string, p pod, from, to time.Duration) {
		if p.Container == "" { // a sidecar's ReplicaSet is there already
			f.AddOwner(cmp.Or(p.Namespace, "shop"), "ReplicaSet", name+"-"+hash, name, from, 0)
		}
		for _, suffix := range []string{"x2x2x", "z4z4z"} {
			add(p, "ReplicaSet", name+"-"+hash, name+"-"+hash+"-"+suffix, from, to)
		}
	}
	rolled := func(name string, before, after pod) {
		generation(name, "old", before, longAgo, 2*day+7*time.Minute)
		generation(name, "new", after, 2*day+7*time.Minute, 0)
	}
	deployment := func(name string, p pod) { rolled(name, p, p) }
	small := pod{WorkingSet: steady(200)}
	with := func(extra curves, size float64) pod { return pod{WorkingSet: steady(size), Extra: extra} }

	deployment("large", small)
	deployment("large", pod{Container: "proxy", Limit: 128, Request: 64, WorkingSet: daily(40, 60)})
	f.Add(`container_memory_working_set_bytes{namespace="shop",pod="large-new-x2x2x",id="/pod"}`, 0, 0, steady(9000))
	f.Add(`container_memory_working_set_bytes{namespace="shop",pod="large-new-x2x2x",container="POD"}`, 0, 0, steady(1))
	f.Add(`container_memory_working_set_bytes{id="/"}`, 0, 0, steady(64000))
	deployment("large", pod{Namespace: "other", WorkingSet: steady(750)})
	deployment("scraped-twice", pod{WorkingSet: steady(200), Scrapers: []string{`job="a"`, `job="b"`}})
	rolled("peaked-earlier", pod{WorkingSet: steady(500)}, small)
	deployment("spike", pod{WorkingSet: func(t time.Duration) float64 {
		if t == 3*day+25*time.Minute {
			return 1000 * mib
		}
		return 200 * mib
	}})
	deployment("spiked-lately", pod{WorkingSet: func(t time.Duration) float64 {
		if t == 7*day-20*time.Minute {
			return 1000 * mib
		}
		return 200 * mib
	}})
	deployment("waves", pod{WorkingSet: daily(300, 750)})
	deployment("cache", with(curves{"container_memory_rss": steady(100)}, 1020))
	deployment("unlimited", pod{Request: 256, WorkingSet: steady(200)})
	deployment("under-requested", pod{Request: 128, Limit: 1024, WorkingSet: steady(750)})

	killed := func(limit float64, at ...time.Duration) pod {
		return pod{Limit: limit, Request: limit, WorkingSet: steady(200), Restarts: at, Reason: "OOMKilled", Scrapers: []string{`job="a"`, `job="b"`}}
	}
	rolled("killed", small, killed(1024, 3*day, 4*day, 5*day))
	rolled("killed-earlier", killed(1024, day), small)
	rolled("killed-then-raised", killed(256, day), small)
	generation("killed-before", "old", killed(1024, -day), longAgo, 0)
	rolled("child-killed", small, with(curves{"container_oom_events_total": func(t time.Duration) float64 { return float64(t / (6 * day)) }}, 200))
	rolled("crashed", small, pod{WorkingSet: steady(200), Restarts: []time.Duration{3 * day}, Reason: "Error"})
	rolled("status-137", small, pod{WorkingSet: steady(200), Restarts: []time.Duration{3 * day}, Reason: "Error", Extra: curves{exitCodeMetric: constant(137)}})
	rolled("briefly-137", small, with(curves{exitCodeMetric: func(t time.Duration) float64 {
		if t == 3*day+25*time.Minute {
			return 137
		}
		return 1
	}}, 200))
	rolled("restarted", small, pod{WorkingSet: steady(200), Restarts: []time.Duration{3 * day}})
	add(pod{Restarts: []time.Duration{6*day + time.Hour}, Reason: "OOMKilled"}, "ReplicaSet", "never-sampled-7d9c4bf5c4", "never-sampled-7d9c4bf5c4-x2x2x", 6*day, 0)

	deployment("collecting", with(curves{"go_gc_duration_seconds_count": fleettest.Counter(30), "go_gc_gomemlimit_bytes": steady(900)}, 880))
	deployment("low-gomemlimit", with(curves{"go_gc_duration_seconds_count": fleettest.Counter(30), "go_gc_gomemlimit_bytes": steady(200)}, 200))
	deployment("busy", with(curves{"go_gc_duration_seconds_count": fleettest.Counter(30), "go_gc_gomemlimit_bytes": steady(900)}, 200))
	deployment("faulting", with(curves{`container_memory_failures_total{failure_type="pgmajfault",scope="container"`: fleettest.Counter(400)}, 1000))
	deployment("unnamed", pod{WorkingSet: steady(880)})
	for name, rate := range map[string]float64{"gc_total": 0.8, "total": 2} {
		f.Add(`go_cpu_classes_`+name+`_cpu_seconds_total{namespace="shop",pod="unnamed-new-x2x2x"}`, 3*day, 0, fleettest.Counter(rate))
	}
	// Marking on processors that had nothing else to do is no strain.
	deployment("idle-marking", with(curves{
		"go_cpu_classes_gc_total_cpu_seconds_total":     fleettest.Counter(0.8),
		"go_cpu_classes_gc_mark_idle_cpu_seconds_total": fleettest.Counter(0.6),
		"go_cpu_classes_total_cpu_seconds_total":        fleettest.Counter(2),
	}, 200))
	deployment("faulting-lately", with(curves{`container_memory_failures_total{failure_type="pgmajfault",scope="container"`: func(t time.Duration) float64 {
		return 400 * max(t-7*day+time.Hour, 0).Seconds()
	}}, 1000))
	for d := range time.Duration(7) {
		leak := pod{WorkingSet: func(t time.Duration) float64 { return (100 + 8*(t-d*day).Hours()) * mib }}
		generation("leak-deployed-daily", fmt.Sprint("day", int(d)), leak, d*day, (d+1)%7*day)
	}

	// kube-state-metrics, scraped without honor_labels.
	f.Add(workingSet+`{namespace="shop",pod="relabelled-x2x2x",container="app"}`, day, 0, steady(200))
	const exported = `namespace="monitoring",pod="state",container="state",exported_namespace="shop",exported_pod="relabelled-x2x2x"`
	f.Add(`kube_pod_owner{owner_kind="DaemonSet",owner_name="relabelled",`+exported+"}", day, 0, constant(1))
	f.Add(`kube_pod_container_resource_limits{resource="memory",exported_container="app",`+exported+"}", day, 0, steady(1024))
	f.Add(`kube_pod_container_resource_requests{resource="memory",exported_container="app",`+exported+"}", day, 0, steady(1024))
	f.Add(restartsMetric+`{exported_container="app",`+exported+"}", day, 0, constant(0))

	// kube-state-metrics and the kubelet's scraper are replaced, so that counters begin anew at what they had reached.
	for i, from := range []time.Duration{0, 3 * day} {
		labels, to := fmt.Sprintf(`instance="%d",namespace="shop",pod="restarted-long-ago-0",container="app"`, i), []time.Duration{3 * day, 0}[i]
		for name, curve := range (curves{
			workingSet + "{": steady(200), limitsMetric + `{resource="memory",`: steady(1024), requestsMetric + `{resource="memory",`: steady(1024),
			restartsMetric + "{": constant(3), lastEndingMetric + `{reason="OOMKilled",`: constant(1), "go_gc_limiter_last_enabled_gc_cycle{": constant(70),
			"kube_pod_container_state_started{": constant(float64(end.Add(longAgo).Unix())),
		}) {
			f.Add(name+labels+"}", from, to, curve)
		}
	}
	generation("child-killed-long-ago", "old", small, longAgo, 0)
	f.Add(`container_oom_events_total{namespace="shop",pod="child-killed-long-ago-old-x2x2x",container="app"}`, 3*day, 0, constant(2))

	// With pod-level resources, only the kubelet tells a limit, and gives each container all of it.
	podLevel := func(name, container string, size float64, kills ...time.Duration) {
		p := pod{Namespace: "shop", Name: name + "-x2x2x", Container: container, OwnerKind: "DaemonSet", OwnerName: name, From: day,
			WorkingSet: steady(size), Extra: curves{cgroupLimit: steady(512)}, Restarts: kills}
		if len(kills) > 0 {
			p.Reason = "OOMKilled"
		}
		f.AddPod(p)
	}
	podLevel("pod-killed", "app", 480, 3*day)
	podLevel("pod-killed", "proxy", 20)
	podLevel("pod-tight", "app", 250)
	podLevel("pod-tight", "proxy", 240)
	podLevel("pod-large", "app", 100)
	// The kubelet rounds a limit to pages, so the container's own counts before it.
	deployment("rounded", with(curves{cgroupLimit: constant(1024*mib - 4096)}, 750))

	generation("young", "new", small, 6*day, 0)
	generation("old", "old", small, longAgo, 0)
	generation("deleted", "new", small, day, 5*day)
	add(pod{WorkingSet: func(t time.Duration) float64 {
		if t < 2*day+40*time.Minute {
			return math.NaN()
		}
		return 200 * mib
	}}, "DaemonSet", "scraped-late", "scraped-late-x2x2x", 2*day+5*time.Minute, 0)

	add(pod{Limit: 4096, Request: 4096, WorkingSet: steady(200)}, "StatefulSet", "db", "db-0", longAgo, 3*day)
	add(small, "StatefulSet", "db", "db-0", 3*day, 0)
	add(small, "DaemonSet", "agent", "agent-x2x2x", day, 0)
	add(small, "", "", "bare-7", day, 0)
	for d := range time.Duration(7) {
		for name, length := range map[string]time.Duration{"nightly": 2 * time.Hour, "brief": 10 * time.Minute} {
			job := fmt.Sprintf("%s-2900000%d", name, d)
			f.AddOwner("shop", "Job", job, name, d*day, 0)
			add(small, "Job", job, job+"-x2x2x", d*day+3*time.Hour, d*day+3*time.Hour+length)
		}
	}
	return f
}

//go:build linux

package main

import (
	"fmt"
	"time"

	"github.com/headroom/headroom/internal/testenv/fleettest"
)

const (
	day  = 24 * time.Hour
	span = 7 * day

	// fleetVersion names the cache. Raise it when the fleet changes.
	fleetVersion = 1
)

// end is fixed, so that a cached history stays good.
var end = time.Date(2026, 3, 8, 0, 0, 0, 0, time.UTC)

// newFleet returns Deployments of one to three pods, with the verdict that each was made to get.
// Each but the youngest and the oldest is rolled out once, and every fourth has Go's metrics.
// The namespace "tenth" has a tenth of them.
func newFleet(workloads int, interval time.Duration) (*fleettest.Fleet, map[string]string) {
	fleet := &fleettest.Fleet{End: end, Span: span, Interval: interval}
	truth := map[string]string{}
	for i := range workloads {
		name, namespace := fmt.Sprintf("service-%d", i), fmt.Sprintf("team-%d", i%37)
		if i < workloads/10 {
			namespace = "tenth"
		}
		limit := float64(int(256) << (i / 20 % 5))
		pod := fleettest.Pod{Namespace: namespace, Container: "app", OwnerKind: "ReplicaSet", Request: limit, Limit: limit, WorkingSet: fleettest.Daily(0.2*limit, 0.3*limit)}
		rollout := day/2 + time.Duration(i%47)*time.Hour + 7*time.Minute
		generations, collections := []time.Duration{-30 * day, rollout, 0}, 0.2
		truth[name] = "too_large"
		switch i % 20 {
		case 0:
			truth[name], pod.WorkingSet, collections = "thrashing", fleettest.Daily(0.85*limit, 0.89*limit), 25
		case 1:
			truth[name], pod.Reason = "killed", "OOMKilled"
		case 2:
			truth[name], pod.WorkingSet = "too_tight", fleettest.Daily(0.6*limit, 0.97*limit)
		case 3:
			wave := pod.WorkingSet
			truth[name], pod.WorkingSet = "growing", func(t time.Duration) float64 { return wave(t) + float64(t/time.Minute)*limit*40 }
		case 4:
			truth[name], generations = "unsure", []time.Duration{6 * day, 0}
		case 5:
			truth[name], generations = "unsure", []time.Duration{-30 * day, 0}
		case 6, 7, 8, 9, 10:
			truth[name], pod.WorkingSet = "fits", fleettest.Daily(0.5*limit, 0.72*limit)
		}
		pod.Extra = map[string]fleettest.Curve{"container_memory_rss": pod.WorkingSet, "container_oom_events_total": fleettest.Constant(0)}
		if i%4 == 0 {
			pod.Extra["go_gc_duration_seconds_count"] = fleettest.Counter(collections)
		}
		for g := range len(generations) - 1 {
			pod.OwnerName, pod.From, pod.To = fmt.Sprintf("%s-7d9c%dbf5c4", name, 4+g), generations[g], generations[g+1]
			fleet.AddOwner(namespace, "ReplicaSet", pod.OwnerName, name, pod.From, 0)
			if pod.Reason != "" {
				pod.Restarts = []time.Duration{max(pod.From, 0) + 5*time.Hour}
			}
			for replica := range 1 + i%3 {
				pod.Name = fmt.Sprintf("%s-xkq2%d", pod.OwnerName, 4+replica)
				fleet.AddPod(pod)
			}
		}
	}
	return fleet, truth
}

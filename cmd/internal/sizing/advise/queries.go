package advise

import (
	"fmt"
	"slices"
	"strings"

	"github.com/headroom/headroom/cmd/internal/sizing/advise/promapi"
)

const (
	workingSet = "container_memory_working_set_bytes"
	// cgroupLimit is the limit that is enforced: the container's own, or else its pod's.
	cgroupLimit = "container_spec_memory_limit_bytes"
)

// A queryGroup is one thing to learn of every container. Its templates are tried in turn, each for the containers
// that the earlier ones left out.
type queryGroup struct {
	templates []queryTemplate
	bySlot    bool // one value a slot, rather than one for the window
	read      func(promapi.Series)
	missing   string // what follows if no template has a result; "" if that is usual
}

// A queryTemplate is a query, with the metric that it is known by.
//
// In its text, {EACH} selects the containers, {POD} the pods and {OWNER} their owners; WHO is the labels that
// name a container and PLACE those of its namespace; WINDOW, SLOT and RATE are lengths of time.
// Each query ends in max by, which merges the series of several scrapers and of a container's restarts.
type queryTemplate struct{ metric, text string }

func overWindow(function, metric, selection string) queryTemplate {
	return queryTemplate{metric, fmt.Sprintf("max by (WHO) (%s(%s%s[WINDOW]))", function, metric, selection)}
}

// counterIncrease is how far a counter has risen in the window since it was last reset. It stands in for increase, which
// Prometheus extrapolates, and which VictoriaMetrics counts from 0 for a series that begins in the window.
func counterIncrease(metric string) queryTemplate {
	return queryTemplate{metric, fmt.Sprintf("max by (WHO) (last_over_time(%[1]s{EACH}[WINDOW]) - min_over_time(%[1]s{EACH}[WINDOW]))", metric)}
}

// worstSlot is the highest that an expression over a slot came to. A subquery steps in whole slots since 1970, so it
// stops short of a window that ends between two; the label keeps "or" from dropping the value at the end.
func worstSlot(metric, expression string) queryTemplate {
	const text = `max by (WHO) (max_over_time((%[1]s)[WINDOW:SLOT]) or label_replace(%[1]s, "at_end", "true", "", ""))`
	return queryTemplate{metric, fmt.Sprintf(text, expression)}
}

// withInit asks the same of init containers, of which sidecars are a kind.
func withInit(f queryTemplate) queryTemplate {
	of := strings.ReplaceAll(f.text, "kube_pod_container_", "kube_pod_init_container_")
	return queryTemplate{f.metric, fmt.Sprintf(`%s or label_replace(%s, "init", "true", "", "")`, f.text, of)}
}

func resource(metric string) []queryTemplate {
	return []queryTemplate{
		withInit(queryTemplate{metric, "max by (WHO) (last_over_time(" + metric + `{resource="memory",EACH}[SLOT]))`}),
		{metric + "_memory_bytes", "max by (WHO) (last_over_time(" + metric + "_memory_bytes{EACH}[SLOT]))"},
	}
}

func ending(metric string) queryTemplate {
	return withInit(queryTemplate{metric, "max by (WHO,reason) (max_over_time(" + metric + "{EACH}[SLOT])) > 0"})
}

func (h *history) sampleCounts() queryGroup {
	return queryGroup{templates: []queryTemplate{{workingSet, "max by (WHO) (count_over_time(" + workingSet + "{EACH}[SLOT]))"}}, bySlot: true, read: h.readCounts}
}

func (h *history) peaks() queryGroup {
	return queryGroup{templates: []queryTemplate{{workingSet, "max by (WHO) (max_over_time(" + workingSet + "{EACH}[SLOT]))"}}, bySlot: true, read: h.readPeaks}
}

func (h *history) latestSamples() queryGroup {
	text := "max by (WHO) (max_over_time(timestamp(" + workingSet + "{EACH})[SLOT:1m]))"
	return queryGroup{templates: []queryTemplate{{workingSet, text}}, read: h.readInto(func(c *instance) *optionalFloat { return &c.lastSample })}
}

func (h *history) ownerQueries() []queryGroup {
	const controller = `{owner_is_controller!="false",`
	return []queryGroup{{
		templates: []queryTemplate{
			{"kube_pod_owner", "max by (PLACE,pod,exported_pod,owner_kind,owner_name) (max_over_time(kube_pod_owner" + controller + "POD}[WINDOW]))"},
			{"kube_pod_info", "max by (PLACE,pod,exported_pod,created_by_kind,created_by_name) (max_over_time(kube_pod_info{POD}[WINDOW]))"},
		},
		read:    h.readOwner("Pod", "pod"),
		missing: "workloads are guessed from the names of pods; scrape kube-state-metrics",
	}, {
		templates: []queryTemplate{{"kube_replicaset_owner", "max by (PLACE,replicaset,owner_kind,owner_name) (max_over_time(kube_replicaset_owner" + controller + "OWNER}[WINDOW]))"}},
		read:      h.readOwner("ReplicaSet", "replicaset"),
	}, {
		templates: []queryTemplate{{"kube_job_owner", "max by (PLACE,job_name,owner_kind,owner_name) (max_over_time(kube_job_owner" + controller + "OWNER}[WINDOW]))"}},
		read:      h.readOwner("Job", "job_name"),
	}}
}

func (h *history) stateQueries() []queryGroup {
	return []queryGroup{{
		templates: append(resource(limitsMetric), queryTemplate{cgroupLimit, `label_replace(max by (WHO) (last_over_time(` + cgroupLimit + `{EACH}[SLOT])), "cgroup", "true", "", "")`}),
		bySlot:    true, read: h.readSetting(func(c *instance) *setting { return &c.limit }),
		missing: "limits are unknown, and nothing is shrunk",
	}, {
		templates: resource(requestsMetric),
		bySlot:    true, read: h.readSetting(func(c *instance) *setting { return &c.request }),
		missing: "requests are unknown, and so is what they would save",
	}, {
		templates: []queryTemplate{withInit(counterIncrease(restartsMetric))},
		read:      h.readInto(func(c *instance) *optionalFloat { return &c.restarts }),
		missing:   "kills cannot be counted",
	}, {
		templates: []queryTemplate{ending(lastEndingMetric)}, bySlot: true, read: h.readEnding(false),
	}, {
		templates: []queryTemplate{ending("kube_pod_container_status_terminated_reason")}, bySlot: true, read: h.readEnding(true),
	}, {
		templates: []queryTemplate{worstSlot(exitCodeMetric, // a plain selector would see only the end of each slot
			"max_over_time("+exitCodeMetric+"{EACH}[SLOT]) == 137 or min_over_time("+exitCodeMetric+"{EACH}[SLOT]) == 137")},
		read: h.readInto(func(c *instance) *optionalFloat { return &c.sigkill }),
	}, {
		templates: []queryTemplate{{"container_oom_events_total", "sum by (WHO) (max by (WHO,id) (max_over_time(container_oom_events_total{EACH}[WINDOW]))) > 0"}},
		read:      h.readInto(func(c *instance) *optionalFloat { return &c.oomEvents }),
	}, {
		templates: []queryTemplate{{"container_oom_events_total", "sum by (WHO) (min by (WHO,id) (min_over_time(container_oom_events_total{EACH}[WINDOW]))) > 0"}},
		read:      h.readInto(func(c *instance) *optionalFloat { return &c.oomEventsAtFirst }),
	}, {
		templates: []queryTemplate{
			overWindow("max_over_time", "kube_pod_container_state_started", "{EACH}"),
			overWindow("max_over_time", "container_start_time_seconds", "{EACH}"),
			{"kube_pod_start_time", "max by (PLACE,pod,exported_pod) (max_over_time(kube_pod_start_time{POD}[WINDOW]))"},
			{"kube_pod_created", "max by (PLACE,pod,exported_pod) (max_over_time(kube_pod_created{POD}[WINDOW]))"},
			overWindow("max_over_time", "process_start_time_seconds", "{POD}"),
		},
		read:    h.readStart,
		missing: "only a restart, or a pod that appears while others are scraped, counts as a start",
	}, {
		templates: []queryTemplate{overWindow("max_over_time", "container_memory_rss", "{EACH}")},
		read:      h.readInto(func(c *instance) *optionalFloat { return &c.anonymous }),
	}}
}

func (h *history) signalQueries() []queryGroup {
	ask := func(which signal, templates ...queryTemplate) queryGroup {
		return queryGroup{templates: templates, read: h.readSignal(which)}
	}
	rate := func(metric, selection string) queryTemplate {
		return worstSlot(metric, "rate("+metric+selection+"[RATE])")
	}
	const gcCPU = "go_cpu_classes_gc_total_cpu_seconds_total"
	// The total includes marking on idle processors, which costs the program nothing.
	const allGC = "rate(" + gcCPU + "{POD}[RATE])"
	const neededGC = "(" + allGC + " - rate(go_cpu_classes_gc_mark_idle_cpu_seconds_total{POD}[RATE]) or " + allGC + ")"
	cycles := ask(gcRate, rate("go_gc_duration_seconds_count", "{POD}"), rate("go_gc_cycles_total_gc_cycles_total", "{POD}"))
	cycles.missing = "a Go program's collector may thrash unseen"
	return []queryGroup{
		cycles,
		ask(gcShare, worstSlot(gcCPU, neededGC+" / rate(go_cpu_classes_total_cpu_seconds_total{POD}[RATE])")),
		ask(gcShare, overWindow("last_over_time", "go_memstats_gc_cpu_fraction", "{POD}")),
		ask(gcLimiter, overWindow("rate", "go_gc_limiter_last_enabled_gc_cycle", "{POD}")),
		ask(goMemoryLimit, overWindow("last_over_time", "go_gc_gomemlimit_bytes", "{POD}")),
		ask(majorFaults, rate("container_memory_failures_total", `{failure_type="pgmajfault",scope="container",EACH}`)),
		ask(stalled, rate("container_pressure_memory_waiting_seconds_total", "{EACH}")),
	}
}

// expander fills in a template. What it puts in is never expanded again, so a selector's values stay values.
func (h *history) expander() *strings.Replacer {
	selection := func(selector Selector, fixed ...matcher) string { return slices.Concat(fixed, selector).String() + "}" }
	selector, place := h.options.Selector, h.options.ClusterLabel+",namespace,exported_namespace"
	inPod := matcher{"pod", "!=", ""}
	return strings.NewReplacer(
		// The kubelet also reports each pod's total, with no container, and its sandbox, as POD.
		"EACH}", selection(selector, inPod, matcher{"container", "!=", ""}, matcher{"container", "!=", "POD"}),
		"POD}", selection(selector.without("container"), inPod),
		"OWNER}", selection(selector.without("container", "pod")),
		"WHO", place+",pod,exported_pod,container,exported_container",
		"PLACE", place,
		"WINDOW", fmt.Sprintf("%.0fs", h.window.length().Seconds()),
		"RATE", fmt.Sprintf("%.0fs", max(h.window.step, 4*h.interval).Seconds()),
		"SLOT", fmt.Sprintf("%.0fs", h.window.step.Seconds()),
	)
}

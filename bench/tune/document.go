package main

// A document is what the benchmark reads of tune's JSON, which docs/reference.md describes.
type document struct {
	Runs           []tuneRun
	Recommendation *recommendation
	Problem        *struct{ Kind, Text string }
	MaxSlowdown    float64 `json:"max_slowdown"`
	Noise          *float64
}

type tuneRun struct {
	Phase, Outcome string
	Env            map[string]string
	Seconds        float64
	Collections    *int
	LimitBytes     *int64   `json:"limit_bytes"`
	PeakBytes      *int64   `json:"peak_bytes"`
	LiveBytes      *int64   `json:"live_heap_bytes"`
	CPUSeconds     float64  `json:"cpu_seconds"`
	GCShare        *float64 `json:"gc_cpu_share"`
}

type recommendation struct {
	Env              map[string]string
	Slowdown         float64
	LimitBytes       int64 `json:"limit_bytes"`
	DefaultPeakBytes int64 `json:"default_peak_bytes"`
}

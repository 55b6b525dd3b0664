package main

import "github.com/headroom/headroom/share/internal/bench/work"

// A record is what -json prints, in the form that bench/publish reads from every benchmark. That is in another module.
type record struct {
	Series  []recordedSeries `json:"series"`
	Targets []recordedTarget `json:"targets"`
}

type recordedSeries struct {
	Workload string        `json:"workload"`
	Peer     string        `json:"peer"`
	Limit    int64         `json:"limit_bytes"`
	Runs     []recordedRun `json:"runs"`
}

type recordedRun struct {
	Outcome string             `json:"outcome"`
	Figures map[string]float64 `json:"figures,omitempty"`
}

type recordedTarget struct {
	Target   string `json:"target"`
	Workload string `json:"workload"`
	Figure   string `json:"figure"`
	Status   string `json:"status"`
}

// add keeps one run as a series of its own, since the reader joins those of the same names.
func (r *record) add(workload string, plan work.Plan, limit int64, o outcome) {
	run := recordedRun{Outcome: "finished"}
	switch megabytes := float64(plan.Files) * float64(plan.Size) / 1e6; {
	case o.killed:
		run.Outcome = "killed"
	case o.fault != nil:
		run.Outcome = "failed"
	default:
		run.Figures = map[string]float64{
			"Peak RSS MiB":    float64(o.PeakRSS) / mib,
			"Upload MB/s":     megabytes / o.Upload.Seconds(),
			"Upload CPU s/GB": o.UploadCPU.Seconds() / megabytes * 1000,
			"Download MB/s":   megabytes / o.Download.Seconds(),
		}
		if o.PeakWAL > 0 {
			run.Figures["Log MiB"] = float64(o.PeakWAL) / mib
		}
	}
	r.Series = append(r.Series, recordedSeries{workload, serverOf(plan), limit, []recordedRun{run}})
}

// serverOf is the inverse of planFor.
func serverOf(plan work.Plan) string {
	if len(plan.Server) == 1 {
		return ours
	}
	return plan.Server[1]
}

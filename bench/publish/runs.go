package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/headroom/headroom/bench/internal/output"
	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/bench/internal/trial"
)

// The figures that are fields of a run. The rest come with their names.
const (
	wall         = "Time s"
	cpu          = "CPU s"
	peak         = "Peak MiB"
	collections  = "Collections"
	readBack     = "Read back MiB"
	whenIdle     = "When idle MiB"
	afterFilling = "From full to killed s"
	smallest     = "Smallest MiB"
)

const mib = 1 << 20

// readRuns adds what a command printed under -json.
func (res *result) readRuns(text string) error {
	var printed output.Results
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields() // the file-sharing benchmark, in another module, has types of its own for this
	if err := decoder.Decode(&printed); err != nil {
		return err
	}
	for _, s := range printed.Series {
		if len(s.Trials) == 0 {
			return fmt.Errorf("%s has no run under %s", s.Workload, s.Peer)
		}
		for _, t := range s.Trials {
			r := res.row(s.Workload, s.Peer)
			r.Limit = s.Limit
			r.add(t)
		}
	}
	for _, s := range printed.Smallest {
		for _, p := range peer.All {
			if size := s.Smallest[p]; size > 0 {
				res.row(s.Workload, p).add(trial.Trial{Outcome: trial.Finished})
				res.row(s.Workload, p).record(smallest, float64(size)/mib)
			} else if _, tried := s.Smallest[p]; tried {
				res.row(s.Workload, p).add(trial.Trial{Outcome: "found no size"})
			}
		}
	}
	for _, rows := range res.byWorkload() {
		dropUnmeasured(rows, readBack)
		dropUnmeasured(rows, whenIdle)
	}
	res.Targets = append(res.Targets, printed.Targets...)
	return nil
}

func (r *row) add(t trial.Trial) {
	r.Outcomes[t.Outcome]++
	r.Pressure = max(r.Pressure, t.Pressure)
	if t.FilledAt > 0 && t.Outcome == trial.Killed {
		r.record(afterFilling, (t.Lifetime - t.FilledAt).Seconds())
	}
	if t.Outcome != trial.Finished {
		return
	}
	for name, value := range t.Figures {
		r.record(name, value)
	}
	if t.Wall > 0 {
		r.record(wall, t.Wall.Seconds())
		r.record(cpu, t.CPU.Seconds())
		r.record(peak, float64(t.Peak)/mib)
		r.record(collections, float64(t.Collections))
		r.record(readBack, float64(t.ReadBack)/mib)
		r.record(whenIdle, float64(t.UseWhenIdle)/mib)
	}
}

// dropUnmeasured drops a figure that is zero in every run of a workload, since the workload does not set it.
func dropUnmeasured(rows []row, name string) {
	if !slices.ContainsFunc(rows, func(r row) bool { return r.figure(name).Max > 0 }) {
		for _, r := range rows {
			delete(r.Figures, name)
		}
	}
}

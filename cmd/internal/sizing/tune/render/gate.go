package render

import (
	"github.com/headroom/headroom/cmd/internal/sizing/budget"
	"github.com/headroom/headroom/cmd/internal/sizing/load"
)

// Measurement returns the figures of the recommended setting, which there must be, for the gate for CI.
func (r Result) Measurement() budget.Measurement {
	rec := r.Recommendation
	figures := map[budget.Name]budget.Figure{
		budget.Peak:            budget.Measured(rec.Peak, load.Resident),
		budget.AllocPerRequest: budget.Missing("give --server, or a --drive that prints the JSON of headroom load"),
	}
	if rec.AllocPerRequest > 0 {
		figures[budget.AllocPerRequest] = budget.Measured(rec.AllocPerRequest, "allocated")
	}
	return budget.Measurement{Workload: "tune, " + r.Program, Figures: figures}
}

package workload

import (
	"errors"
	"time"

	"github.com/headroom/headroom/bench/internal/documents"
	"github.com/headroom/headroom/internal/testenv/meter"
)

var leak = Workload{
	Name:    "leak",
	About:   "a server that keeps a fifth of what it allocates, until something ends it",
	Kind:    Leak,
	Limit:   128 * mib,
	Runs:    1,
	Timeout: 90 * time.Second,
	run:     runLeak,
}

// filledPercent is low on purpose: a peer starts to thrash short of the limit,
// and that time must count against it.
const filledPercent = 80

func runLeak(p *process) error {
	const step = mib / 4
	store := documents.New(p.scaled(8 * mib))
	var leaked []*documents.Store
	// The bound is for a run by hand, where no limit would end it.
	for filled := false; len(leaked)*step < p.scaled(2000*mib); {
		leaked = append(leaked, documents.New(step))
		if err := store.Serve(4 * step / documents.Size); err != nil {
			return err
		}
		if now := p.meter.Memory(); !filled && now.Use.Total >= now.Limit/100*filledPercent {
			filled = true
			p.meter.Record(func(r *meter.Report) { r.Figures = meter.Figures{FilledAt: r.Wall.Seconds()} })
		}
	}
	return errors.New("no limit ended the leak")
}

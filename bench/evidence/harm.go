package main

import (
	"context"
	"fmt"
	"time"

	"github.com/headroom/headroom/internal/testenv/harness"
)

// fits grows the subject until Go's default has 5% of the limit to spare, which it finds in a larger container.
func (b *bench) fits(ctx context.Context, name string) error {
	b.Tables = append(b.Tables, harness.Table{{name, "Grows by MiB", "Go's default", "Recorded", "Pauses"}})
	var fitted, survived int
	for run := b.first; run < b.first+b.runs; run++ {
		limit := []int{192, 256, 512, 1024, 128}[run%5]
		// The catalog sets off captures, so that the growth comes during one.
		t := trial{fault: []string{"buffers", "local -workers 4", "list", "receive"}[run%4], limit: 2 * limit, base: limit / 3, most: limit / 2}
		t.calm = time.Duration(run%3) * 20 * time.Millisecond
		for range 2 {
			res, _, err := b.run(ctx, t, goDefault)
			if err != nil {
				return err
			} else if !res.OK() {
				return fmt.Errorf("sizing %v: %v", t, res)
			}
			// The kernel's page tables take a 500th, and the rest of a container about one MiB.
			t.most += (limit*95/100 - limit/500 - 1 - int(lastFigure(res, "resident")>>10)) * 9 / 10
		}
		t.limit = limit
		plain, _, err := b.run(ctx, t, goDefault)
		if err != nil {
			return err
		}
		res, dir, err := b.run(ctx, t, wrapped)
		if err != nil {
			return err
		}
		r, err := readRecording(dir)
		if err != nil {
			return err
		}
		if plain.OK() {
			if fitted++; res.OK() {
				survived++
			}
		}
		b.row(t, t.most, fmt.Sprintf("%s, %.1f%%", harness.Ended(plain).Outcome, float64(lastFigure(plain, "resident"))/10.24/float64(limit)),
			harness.Ended(res).Outcome, len(r.pauses))
	}
	b.Add(name, harness.Judge("what survives with 5% to spare survives its recording", survived == fitted, "%d of %d", survived, fitted).If(fitted > 0))
	return nil
}

// steady runs a server whose garbage fills the limit, and whose live heap does not.
func (b *bench) steady(ctx context.Context, name string) error {
	b.Tables = append(b.Tables, harness.Table{{name, "Recorded", "Pauses", "Walks"}})
	var harmed int
	for run := b.first; run < b.first+b.runs; run++ {
		limit := limits[run%len(limits)]
		// The runtime and the wrapper take about 12 MiB.
		t := trial{fault: "garbage", limit: limit, base: limit*[]int{50, 60, 70, 75}[run%4]/100 - 12, most: limit, pace: time.Second / time.Duration(limit), calm: time.Second}
		res, dir, err := b.run(ctx, t, wrapped)
		if err != nil {
			return err
		}
		r, err := readRecording(dir)
		if err != nil {
			return err
		}
		if !res.OK() || len(r.pauses) > 0 {
			harmed++
		}
		walks := map[time.Duration]bool{}
		for _, h := range r.Holders {
			walks[h.Time] = true
		}
		b.row(t, harness.Ended(res).Outcome, len(r.pauses), len(walks))
	}
	b.Add(name, harness.Judge("a server that fits is never paused or killed", harmed == 0, "%d of %d were", harmed, b.runs))
	return nil
}

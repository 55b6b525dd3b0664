package main

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/testenv/harness"
)

// sweepStep parts the sweep's sizes. A coarser one could not tell 10% from 15%.
const sweepStep = 1.05

// exhaustive runs every size from the baseline's live heap to above its peak, with both of the search's values of GOGC.
func (s stage) exhaustive(ctx context.Context, program []string, searched document) (document, error) {
	var peak int64
	var lives []float64
	for _, r := range searched.Runs {
		if r.Phase == "baseline" && r.LiveBytes != nil {
			peak, lives = max(peak, *r.PeakBytes), append(lives, float64(*r.LiveBytes))
		}
	}
	if len(lives) == 0 {
		return document{}, errors.New("the baseline never collected")
	}
	var limits []string
	for size := 1.1 * float64(peak); size > median(lives); size /= sweepStep {
		limits = append(limits, strconv.Itoa(int(size/bytesize.MiB))+"MiB")
	}
	return tune(ctx, []string{"--limits", strings.Join(limits, ","), "--gogc", "100,400",
		"--repeats", strconv.Itoa(s.repeats), "--confirm", "0", "--stop-after", "2"}, program)
}

// smallestOf reads a sweep by its clock alone, with none of tune's judgement. A size passes if all of its runs
// finished, with a median within the slowdown allowed. So must the next larger one, or one lucky median would decide.
// It returns 0 if none does.
func smallestOf(sweep document) (smallest int64) {
	var baseline []float64
	times := map[string]map[int64][]float64{}
	for _, r := range sweep.Runs {
		if r.Phase == "baseline" {
			baseline = append(baseline, r.Seconds)
		}
		if r.Phase != "list" {
			continue
		}
		gogc := r.Env["GOGC"]
		if times[gogc] == nil {
			times[gogc] = map[int64][]float64{}
		}
		// A setting is not run again once it has failed.
		if times[gogc][*r.LimitBytes] = append(times[gogc][*r.LimitBytes], r.Seconds); r.Outcome != "ok" {
			times[gogc][*r.LimitBytes] = nil
		}
	}
	for _, bySize := range times {
		sizes := slices.Sorted(maps.Keys(bySize))
		passes := func(i int) bool {
			runs := bySize[sizes[min(i, len(sizes)-1)]]
			return len(runs) > 0 && median(runs) <= (1+sweep.MaxSlowdown)*median(baseline)
		}
		for i, size := range sizes {
			if passes(i) && passes(i+1) {
				smallest = min(cmp.Or(smallest, size), size)
			}
		}
	}
	return smallest
}

func median(values []float64) float64 { return harness.Summarise(values).Median }

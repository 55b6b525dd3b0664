package main

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/testenv"
	"github.com/headroom/headroom/internal/testenv/harness"
	"github.com/headroom/headroom/internal/testenv/meter"
)

func (s stage) targets(ctx context.Context) error {
	s.Tables = []harness.Table{{{"Workload", "Default's peak", "Recommended", "GOMEMLIMIT", "GOGC", "Promised slowdown", "Runs", "Sweep's size", "Its runs", "Noise"}}}
	for _, name := range s.workloads {
		if err := s.measure(ctx, name); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// measure searches, sweeps and deploys one workload.
func (s stage) measure(ctx context.Context, name string) error {
	goRoot, rootErr := testenv.GoRoot()
	program, err := workloads[name](goRoot)
	if err = errors.Join(rootErr, err); err != nil {
		return err
	}
	s.Logf("%s: searching", name)
	searched, err := tune(ctx, nil, program)
	rec := searched.Recommendation
	if err != nil || rec == nil {
		return errors.Join(fmt.Errorf("no recommendation: %v", searched.Problem), err)
	}
	s.Logf("%s: sweeping", name)
	swept, err := s.exhaustive(ctx, program, searched)
	if err != nil {
		return err
	}
	deployed, err := s.deploy(ctx, name, program, goRoot, rec)
	if err != nil {
		return err
	}
	smallest := smallestOf(swept)
	s.Tables[0] = append(s.Tables[0], []string{
		name, bytesize.Format(rec.DefaultPeakBytes), bytesize.Format(rec.LimitBytes), rec.Env["GOMEMLIMIT"], rec.Env["GOGC"], fmt.Sprintf("%+.0f%%", 100*rec.Slowdown),
		fmt.Sprint(len(searched.Runs)), bytesize.Format(smallest), fmt.Sprint(len(swept.Runs)), fmt.Sprintf("%.0f%%", 100**searched.Noise),
	})
	size, runs := float64(rec.LimitBytes)/float64(smallest), float64(len(searched.Runs))/float64(len(swept.Runs))
	s.Add(name,
		harness.Judge("within 10% of the sweep's size", math.Abs(size-1) <= 0.1, "%.2f of it", size).If(smallest > 0),
		harness.Judge("a third of the sweep's runs", runs <= 1.0/3, "%.2f of them", runs),
		harness.AlwaysFinishes(deployed[0], 20),
		harness.AtMost("at most 10% slower", 1+searched.MaxSlowdown, meter.Wall, deployed[0], deployed[1]))
	return nil
}

package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"strings"

	"github.com/headroom/headroom/bench/internal/output"
	"github.com/headroom/headroom/bench/internal/target"
	"github.com/headroom/headroom/bench/internal/trial"
	"github.com/headroom/headroom/internal/bytesize"
)

// A measured workload has been searched, swept and deployed.
type measured struct {
	name            string
	searched, swept document
	deployed        deployment
}

func (s stage) targets(ctx context.Context) error {
	goRoot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return fmt.Errorf("go env GOROOT: %w", err)
	}
	s.tables.Header("Workload", "Default's peak", "Recommended", "GOMEMLIMIT", "GOGC", "Runs", "Sweep's size", "Its runs", "Noise",
		"In it, s", "With no limit, s")
	var verdicts []target.Verdict
	defer func() { s.tables.Verdicts(verdicts) }()
	for _, name := range s.workloads {
		m, err := s.measure(ctx, name, strings.TrimSpace(string(goRoot)))
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		rec := m.searched.Recommendation
		s.tables.Row(name, bytesize.Format(rec.DefaultPeakBytes), bytesize.Format(rec.LimitBytes), rec.Env["GOMEMLIMIT"], rec.Env["GOGC"],
			fmt.Sprint(len(m.searched.Runs)), bytesize.Format(smallestOf(m.swept)), fmt.Sprint(len(m.swept.Runs)),
			fmt.Sprintf("%.0f%%", 100**m.searched.Noise), figure(m.deployed.limited, 2), figure(m.deployed.unlimited, 2))
		verdicts = append(verdicts, m.verdicts()...)
	}
	return nil
}

func (s stage) measure(ctx context.Context, name, goRoot string) (m measured, err error) {
	m.name = name
	program, err := workloads[name](goRoot)
	if err != nil {
		return m, err
	}
	fmt.Fprintf(os.Stderr, "%s: searching\n", name)
	if m.searched, err = s.tune(ctx, nil, program); err != nil {
		return m, err
	}
	if m.searched.Recommendation == nil {
		return m, fmt.Errorf("no recommendation: %s", m.searched.Problem.Text)
	}
	fmt.Fprintf(os.Stderr, "%s: sweeping\n", name)
	if m.swept, err = s.exhaustive(ctx, program, m.searched); err != nil {
		return m, err
	}
	fmt.Fprintf(os.Stderr, "%s: running in containers\n", name)
	m.deployed, err = s.deploy(ctx, program, goRoot, m.searched.Recommendation)
	return m, err
}

func (m measured) verdicts() (verdicts []target.Verdict) {
	add := func(name string, known, met bool, format string, args ...any) {
		v := target.Verdict{Target: name, Workload: m.name, Figure: "-", Status: target.Unmeasured}
		if known {
			v.Figure, v.Status = fmt.Sprintf(format, args...), target.MetIf(met)
		}
		verdicts = append(verdicts, v)
	}
	rec, d := m.searched.Recommendation, m.deployed
	swept := smallestOf(m.swept)
	size := float64(rec.LimitBytes) / float64(swept)
	add("within 10% of the sweep's size", swept > 0, math.Abs(size-1) <= 0.1, "%.2f of it", size)
	runs := float64(len(m.searched.Runs)) / float64(len(m.swept.Runs))
	add("a third of the sweep's runs", true, runs <= 1.0/3, "%.2f of them", runs)
	containers := d.kills + len(d.limited)
	add("0 kills in 20", containers >= 20 || d.kills > 0, d.kills == 0, "%d in %d", d.kills, containers)

	slowdown, timed := 0.0, len(d.limited) > 0 && len(d.unlimited) > 0
	if timed {
		slowdown = median(d.limited)/median(d.unlimited) - 1
	}
	add("at most 10% slower", timed, slowdown <= m.searched.MaxSlowdown, "%+.0f%%; tune said %+.0f%%", 100*slowdown, 100*rec.Slowdown)
	return verdicts
}

func figure(values []float64, decimals int) string {
	return output.Figure(trial.Summarise(values), decimals)
}

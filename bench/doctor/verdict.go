package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/headroom/headroom/bench/internal/cli"
	"github.com/headroom/headroom/bench/internal/target"
	"github.com/headroom/headroom/internal/testenv"
)

// judge captures the form's evidence in out, and sets the doctor's verdicts on it beside the known cause.
func (f form) judge(ctx context.Context, docker testenv.Backend, scratch, out string) (verdicts []target.Verdict, err error) {
	outcome, err := f.trial.capture(ctx, docker, scratch, out, "*", "")
	if err == nil && f.retry != "" {
		larger := f.trial
		larger.limit = 1024 * mib
		_, err = larger.capture(ctx, docker, scratch, out, f.retry, "retry-")
	}
	if err != nil {
		return nil, err
	}
	parts := append([][]string{{"*"}}, f.alone...)
	if f.cached {
		parts = append(parts, []string{"gc.log", "heap-*", "goroutines-*", "trace-*", "inspect.json"})
	}
	for i, patterns := range parts {
		known := f.known
		if f.cached && i == 0 {
			known = "page_cache"
		}
		var files []string
		for _, pattern := range patterns {
			found, _ := filepath.Glob(filepath.Join(out, pattern)) // the patterns are sound
			files = append(files, found...)
		}
		c, err := cli.Doctor(ctx, files...)
		if err != nil {
			return nil, err
		}
		given := strings.NewReplacer("-*", "", "*", "all evidence").Replace(strings.Join(patterns, ", "))
		verdicts = append(verdicts, target.Verdict{
			Target:   strings.TrimSuffix(known+" in "+f.function, " in "),
			Workload: fmt.Sprintf("%s, %s (%s): %s", f.name, f.form, outcome, given),
			Figure:   c.First().String(), Status: target.MetIf(c.First().Is(known, f.function)),
		})
	}
	return verdicts, nil
}

package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/headroom/headroom/bench/internal/cli"
	"github.com/headroom/headroom/internal/testenv/harness"
)

// judge captures the form's evidence in out, and sets the doctor's verdicts on it beside the known cause.
func (f form) judge(ctx context.Context, r *harness.Results, out string) error {
	outcome, err := f.trial.capture(ctx, r.Dir, out, "*", "")
	if err == nil && f.retry != "" {
		larger := f.trial
		larger.limit = 1024 * mib
		_, err = larger.capture(ctx, r.Dir, out, f.retry, "retry-")
	}
	if err != nil {
		return err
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
			return err
		}
		given := strings.NewReplacer("-*", "", "*", "all evidence").Replace(strings.Join(patterns, ", "))
		r.Add(fmt.Sprintf("%s, %s (%s): %s", f.name, f.form, outcome, given),
			harness.Judge(strings.TrimSuffix(known+" in "+f.function, " in "), c.First().Is(known, f.function), "%v", c.First()))
	}
	return nil
}

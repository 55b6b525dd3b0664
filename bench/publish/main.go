// Publish regenerates docs/benchmarks.md. It runs the other benchmark commands, keeps their figures in rows.json, and
// renders those through page.md.tmpl. Run it on a quiet machine with Docker and a C compiler.
//
// Each section is saved as it ends. One that fails keeps its earlier figures, and the others still run.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/headroom/headroom/bench/internal/command"
)

// The files, from the repository's root.
const (
	dataFile = "bench/publish/rows.json"
	pageFile = "docs/benchmarks.md"
)

func main() {
	command.Run("publish", parseFlags, func(ctx context.Context, opts options) error {
		root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/headroom/headroom").Output()
		if err != nil {
			return fmt.Errorf("run it inside the repository: %w", err)
		}
		c := checkout{root: strings.TrimSpace(string(root)), try: opts.try != ""}
		to := files{filepath.Join(c.root, dataFile), filepath.Join(c.root, pageFile)}
		if c.try {
			to = files{filepath.Join(opts.try, filepath.Base(dataFile)), filepath.Join(opts.try, filepath.Base(pageFile))}
			if err := os.MkdirAll(opts.try, 0o755); err != nil {
				return err
			}
		}
		return publish(ctx, opts.sections, c.measure, to, os.Stderr)
	})
}

// publish only renders if no section is chosen.
func publish(ctx context.Context, chosen []section, measure func(context.Context, section) (result, error), to files, progress io.Writer) error {
	all, err := to.load()
	if err != nil {
		return err
	}
	if len(chosen) == 0 {
		return to.save(all)
	}
	// A fault in the template should show before the first run, and not after it.
	if _, err := render(all); err != nil {
		return err
	}
	var failed []string
	start := time.Now()
	for _, s := range chosen {
		fmt.Fprintf(progress, "== %s, at %v\n", s.name, time.Since(start).Round(time.Second))
		res, err := measure(ctx, s)
		if err != nil {
			fmt.Fprintf(progress, "== %s failed: %v\n", s.name, errors.Join(err, ctx.Err()))
			failed = append(failed, s.name)
			continue
		}
		all[s.name] = res
		if err := to.save(all); err != nil {
			return err
		}
	}
	if len(failed) > 0 {
		return fmt.Errorf("some sections were not measured, and are as they were: run it again with -only %s", strings.Join(failed, ","))
	}
	fmt.Fprintf(progress, "== wrote %s in %v\n", to.page, time.Since(start).Round(time.Second))
	return nil
}

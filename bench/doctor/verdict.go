package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/headroom/headroom/bench/internal/target"
	"github.com/headroom/headroom/internal/testenv"
)

// A finding is the part of the doctor's JSON that is judged.
type finding struct {
	Kind, Confidence string
	Location         struct{ Function string }
}

func (f finding) String() string {
	if f.Kind == "" {
		return "nothing"
	}
	text := f.Kind + ", " + f.Confidence
	if f.Location.Function != "" {
		text += ", in " + path.Base(f.Location.Function)
	}
	return text
}

func (f finding) is(kind, function string) bool {
	return f.Kind == kind && strings.HasSuffix(f.Location.Function, function)
}

// A consultation is one run of the doctor.
type consultation struct {
	first finding
	took  time.Duration
	state *os.ProcessState
}

func consult(ctx context.Context, headroom string, files ...string) (c consultation, err error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, headroom, append([]string{"doctor", "--json"}, files...)...)
	cmd.Stderr = &stderr
	began := time.Now()
	out, err := cmd.Output()
	if c.took, c.state = time.Since(began), cmd.ProcessState; err != nil {
		return c, fmt.Errorf("headroom doctor: %w: %s", err, &stderr)
	}
	var verdict struct{ Findings []finding }
	if err = json.Unmarshal(out, &verdict); len(verdict.Findings) > 0 {
		c.first = verdict.Findings[0]
	}
	return c, err
}

// judge captures the form's evidence in out, and sets the doctor's verdicts on it beside the known cause.
func (f form) judge(ctx context.Context, docker testenv.Backend, headroom, scratch, out string) (verdicts []target.Verdict, err error) {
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
		c, err := consult(ctx, headroom, files...)
		if err != nil {
			return nil, err
		}
		given := strings.NewReplacer("-*", "", "*", "all evidence").Replace(strings.Join(patterns, ", "))
		verdicts = append(verdicts, target.Verdict{
			Target:   strings.TrimSuffix(known+" in "+f.function, " in "),
			Workload: fmt.Sprintf("%s, %s (%s): %s", f.name, f.form, outcome, given),
			Figure:   c.first.String(), Status: target.MetIf(c.first.is(known, f.function)),
		})
	}
	return verdicts, nil
}

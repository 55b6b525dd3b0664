// Package cli runs the built headroom command, by its flags and its JSON, as users do.
package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path"
	"strings"
	"time"

	"github.com/headroom/headroom/internal/testenv"
	"github.com/headroom/headroom/internal/testenv/harness"
	"github.com/headroom/headroom/internal/testenv/meter"
)

// Build returns the path of the command, which it builds once.
func Build() (string, error) { return testenv.Build(harness.Module + "/cmd/headroom") }

// A Usage is what one call took.
type Usage struct {
	Wall    time.Duration
	CPU     time.Duration
	PeakMiB float64 // the kernel's mark, which is never below the caller's own
}

// Run calls the command and decodes what it prints into result, unless that is nil. It decodes even if the
// command fails, since the JSON may tell why.
func Run(ctx context.Context, result any, args ...string) (Usage, error) {
	binary, err := Build()
	if err != nil {
		return Usage{}, err
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Stderr, cmd.Cancel = &stderr, func() error { return cmd.Process.Signal(os.Interrupt) }
	began := time.Now()
	out, err := cmd.Output()
	usage := Usage{Wall: time.Since(began), PeakMiB: peakMiB(cmd.ProcessState)}
	if state := cmd.ProcessState; state != nil {
		usage.CPU = state.UserTime() + state.SystemTime()
	}
	if result != nil {
		if decodeErr := json.Unmarshal(out, result); err == nil {
			err = decodeErr
		}
	}
	if err != nil {
		err = fmt.Errorf("headroom %s: %w: %s", args[0], err, &stderr)
	}
	return usage, err
}

// The figures of [Usage.Trial].
const (
	Seconds = meter.Wall
	PeakRSS = "Peak RSS MiB"
)

// Trial returns the call as a finished run.
func (u Usage) Trial() harness.Trial {
	return harness.Measured(meter.Figures{Seconds: u.Wall.Seconds(), PeakRSS: u.PeakMiB})
}

// A Diagnosis is the part of the doctor's JSON that the benchmarks judge.
type Diagnosis struct {
	Findings []Finding
	Sources  []Source
	Usage    Usage `json:"-"`
}

// A Source is a file that the doctor read. Problem says why it skipped all or part of it.
type Source struct {
	Name, Problem string
	Formats       []string
}

// A Finding is one cause that the doctor names.
type Finding struct {
	Kind, Confidence string
	Location         struct{ Function string }
}

// Doctor runs headroom doctor on the inputs.
func Doctor(ctx context.Context, inputs ...string) (Diagnosis, error) {
	var d Diagnosis
	usage, err := Run(ctx, &d, append([]string{"doctor", "--json"}, inputs...)...)
	d.Usage = usage
	return d, err
}

// First returns the main finding, or the zero one.
func (d Diagnosis) First() Finding { return append(d.Findings, Finding{})[0] }

// Is reports whether f is of that kind, in a function whose name ends so.
func (f Finding) Is(kind, function string) bool {
	return f.Kind == kind && strings.HasSuffix(f.Location.Function, function)
}

func (f Finding) String() string {
	switch {
	case f.Kind == "":
		return "nothing"
	case f.Location.Function == "":
		return f.Kind + ", " + f.Confidence
	}
	return fmt.Sprintf("%s, %s, in %s", f.Kind, f.Confidence, path.Base(f.Location.Function))
}

package meter

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
)

// A Report is what a process has measured of itself so far.
type Report struct {
	// Done says that the work ended and its result was right.
	Done bool `json:"done"`
	// Startup is how long the peer took to start.
	Startup time.Duration `json:"startup_ns"`
	// Wall and CPU cover the timed part of the work. CPU includes children.
	Wall time.Duration `json:"wall_ns"`
	CPU  time.Duration `json:"cpu_ns"`
	// Peak is the most memory in the container that the kernel could not reclaim.
	Peak        int64    `json:"peak_bytes"`
	Collections int64    `json:"collections"`
	Pressure    Pressure `json:"worst_pressure"`
	// Figures holds what only some workloads measure.
	Figures Figures `json:"figures,omitzero"`
}

// Figures are measurements by name. A name includes its unit.
type Figures map[string]float64

// The names of the figures that every whole report has.
const (
	Wall        = "Time s"
	CPU         = "CPU s"
	Peak        = "Peak MiB"
	Collections = "Collections"
)

// Figure returns one of those, or of the [Figures], if the report has it.
func (r Report) Figure(name string) (value float64, ok bool) {
	if value, ok = r.Figures[name]; ok || !r.Done {
		return value, ok
	}
	value, ok = Figures{Wall: r.Wall.Seconds(), CPU: r.CPU.Seconds(), Peak: float64(r.Peak) / (1 << 20), Collections: float64(r.Collections)}[name]
	return value, ok
}

// Pressure is headroom's pressure, with a zero for the peers that tell none.
type Pressure int

// The levels of pressure, from best to worst.
const (
	Untold Pressure = iota
	Normal
	High
	Critical
)

// String returns the level's name, if it has one.
func (p Pressure) String() string {
	if p < Normal || p > Critical {
		return ""
	}
	return [...]string{Normal: "normal", High: "high", Critical: "critical"}[p]
}

// reportPrefix sets reports apart from whatever else a workload prints.
const reportPrefix = "report "

// ErrNoReport says that a process ended before it had reported anything.
var ErrNoReport = errors.New("no report in the output")

// LastReport finds the newest report in a process's output. It passes over a
// last line that a kill cut short.
func LastReport(output string) (Report, error) {
	last := ""
	for line := range strings.Lines(output) {
		if text, ok := strings.CutPrefix(line, reportPrefix); ok && strings.HasSuffix(text, "\n") {
			last = text
		}
	}
	if last == "" {
		return Report{}, ErrNoReport
	}
	var r Report
	if err := json.Unmarshal([]byte(last), &r); err != nil {
		return Report{}, fmt.Errorf("malformed report: %w", err)
	}
	return r, nil
}

func (r Report) line() string {
	text, _ := json.Marshal(r) // fails only for a figure that is not a number
	return reportPrefix + string(text) + "\n"
}

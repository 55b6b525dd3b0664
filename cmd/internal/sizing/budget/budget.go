// Package budget is the gate for CI that "headroom load" and "headroom tune" share.
// It holds measured figures against fixed maximums and a saved baseline.
// A figure that was asked for and could not be measured fails.
package budget

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/headroom/headroom/internal/bytesize"
)

// DefaultTolerance is the share by which a figure may exceed its baseline.
const DefaultTolerance = 0.10

// A Name is a figure's key in a baseline. A command may add its own.
type Name string

// The figures that have a flag.
const (
	Peak            Name = "peak"
	AllocPerRequest Name = "alloc_per_request"
)

// A Figure is a size, or the reason why there is none. The zero Figure was not measured.
type Figure struct {
	Bytes int64 `json:"bytes"`
	// Basis says what was measured, such as "resident". Figures of different bases are never compared.
	Basis string `json:"basis"`

	missing string
}

// Measured returns a known figure. The basis must not be empty.
func Measured(bytes int64, basis string) Figure { return Figure{Bytes: bytes, Basis: basis} }

// Missing returns a figure that could not be measured. The reason should name the remedy.
func Missing(reason string) Figure { return Figure{missing: reason} }

func (f Figure) known() bool { return f.Basis != "" }

func (f Figure) whyMissing() string {
	return "was not measured: " + cmp.Or(f.missing, "this command does not measure it")
}

// A Measurement is what one run of a command found.
type Measurement struct {
	// Workload says what was run, such as "load, 100 requests a second", with no secret in it.
	// A baseline of another workload fails the gate.
	Workload string
	Figures  map[Name]Figure
}

// Options choose the checks. The zero Options checks nothing.
type Options struct {
	MaxPeak            int64   // 0 for none
	MaxAllocPerRequest int64   // 0 for none
	Baseline           string  // a file to compare with
	Tolerance          float64 // as a share; 0 allows no growth
	Save               string  // a file to write the figures to, if every check passes
}

// A Gate judges measurements.
type Gate struct {
	options  Options
	baseline baseline
}

// Open reads the baseline and checks that one can be saved, so that a mistake shows before the run.
func Open(options Options) (*Gate, error) {
	g := &Gate{options: options}
	if options.Baseline != "" {
		var err error
		if g.baseline, err = readBaseline(options.Baseline); err != nil {
			return nil, err
		}
	}
	if options.Save != "" {
		if err := checkWritable(options.Save); err != nil {
			return nil, err
		}
	}
	return g, nil
}

// Active reports whether the gate checks or saves anything.
func (g *Gate) Active() bool {
	o := g.options
	return o.MaxPeak > 0 || o.MaxAllocPerRequest > 0 || o.Baseline != "" || o.Save != ""
}

// Judge makes the checks and, if all pass, saves the baseline. The error is that of saving.
func (g *Gate) Judge(m Measurement) (Outcome, error) {
	outcome := Outcome{Checks: []Check{}}
	for _, limit := range []struct {
		name Name
		most int64
	}{{Peak, g.options.MaxPeak}, {AllocPerRequest, g.options.MaxAllocPerRequest}} {
		if limit.most > 0 {
			outcome.Checks = append(outcome.Checks, within(limit.name, m.Figures[limit.name], "maximum", limit.most, ""))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(g.baseline.Figures)) {
		outcome.Checks = append(outcome.Checks, g.compare(name, m))
	}
	outcome.Passed = !slices.ContainsFunc(outcome.Checks, func(c Check) bool { return !c.Passed })
	if !outcome.Passed || g.options.Save == "" {
		return outcome, nil
	}
	if err := writeBaseline(g.options.Save, m); err != nil {
		outcome.Passed = false
		return outcome, err
	}
	outcome.Saved = g.options.Save
	return outcome, nil
}

func (g *Gate) compare(name Name, m Measurement) Check {
	was, now := g.baseline.Figures[name], m.Figures[name]
	allowed := was.Bytes + int64(float64(was.Bytes)*g.options.Tolerance)
	origin := fmt.Sprintf(" (the baseline's %s + %.4g%%)", bytesize.Format(was.Bytes), g.options.Tolerance*100)
	check := within(name, now, "baseline", allowed, origin)
	const remedy = "; measure as before, or save a new baseline"
	switch {
	case !now.known():
	case m.Workload != g.baseline.Workload:
		check.Passed = false
		check.Text = fmt.Sprintf("%s cannot be compared: the baseline is of %q and this run of %q%s", name.words(), g.baseline.Workload, m.Workload, remedy)
	case now.Basis != was.Basis:
		check.Passed = false
		check.Text = fmt.Sprintf("%s cannot be compared: the baseline measured %q and this run %q%s", name.words(), was.Basis, now.Basis, remedy)
	}
	return check
}

func within(name Name, figure Figure, against string, allowed int64, origin string) Check {
	check := Check{Figure: name, Against: against, AllowedBytes: allowed}
	if !figure.known() {
		check.Text = name.words() + " " + figure.whyMissing()
		return check
	}
	check.Bytes, check.Passed = &figure.Bytes, figure.Bytes <= allowed
	relation := "within"
	if !check.Passed {
		relation = bytesize.Format(figure.Bytes-allowed) + " above"
	}
	check.Text = fmt.Sprintf("%s is %s, %s %s%s", name.words(), bytesize.Format(figure.Bytes), relation, bytesize.Format(allowed), origin)
	return check
}

// Package render writes the report of a search as text, JSON, CSV or a page, and shows its progress.
package render

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/headroom/headroom/cmd/internal/sizing/budget"
	"github.com/headroom/headroom/cmd/internal/sizing/tune"
	"github.com/headroom/headroom/cmd/internal/sizing/tune/trial"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
	"github.com/headroom/headroom/internal/bytesize"
)

// A Result is a report and its circumstances.
type Result struct {
	*tune.Report
	Program     string // the command's name, without its arguments, which may hold secrets
	Enforcer    trial.Enforcer
	CountsTmpfs bool // though the Enforcer is a watchdog
	CPUs        int
	Gate        *budget.Outcome // nil if nothing was checked
}

func (r Result) headline() string {
	rec := r.Recommendation
	if rec == nil {
		return "Nothing is recommended"
	}
	size, peak := containerSize(rec.Limit), bytesize.Format(rec.DefaultPeak)
	if saved := 1 - float64(rec.Limit)/float64(rec.DefaultPeak); saved >= 0.02 {
		return fmt.Sprintf("Use a container of %s, %.0f%% under the unlimited peak of %s", size, 100*saved, peak)
	}
	return fmt.Sprintf("Use a container of %s; the unlimited peak is %s", size, peak)
}

// A fact is a labelled line under the headline.
type fact struct{ Label, Text string }

func (r Result) facts() (facts []fact) {
	add := func(label, format string, args ...any) {
		facts = append(facts, fact{label, fmt.Sprintf(format, args...)})
	}
	if rec := r.Recommendation; rec != nil {
		what := map[tune.Measure]string{tune.ByTime: "time", tune.ByCPU: "CPU", tune.ByLatency: "p99 latency"}[r.Measure]
		add("Slowdown", "%s in %s, with %.0f%% allowed; the clock alone, against the nearest baselines, gave %s", interval(rec.Slowdown), what, 100*r.Allowed, interval(rec.Measured))
		runs, files := tty.Count(rec.Confirmations, "fresh run")+", none killed", ""
		if rec.Confirmations == 0 {
			runs = "no, there were no fresh runs"
		}
		if rec.PeakFiles > rec.Limit/50 {
			files = fmt.Sprintf(", with %s of mapped files that the kernel can drop", bytesize.Format(rec.PeakFiles))
		}
		add("Confirmed", "%s; the highest peak was %s%s", runs, bytesize.Format(rec.Peak), files)
		if r.Floor < r.Knee {
			add("Floor", "it kept its speed down to %s, and still finished in %s", containerSize(r.Knee), containerSize(r.Floor))
		}
	}
	if len(r.Runs) > 0 {
		add("Measured", "%s on %s; %s", tty.Count(len(r.Runs), "run"), tty.Count(r.CPUs, "CPU"), r.enforcement())
	}
	return facts
}

func (r Result) enforcement() string {
	switch r.Enforcer {
	case trial.Kernel:
		return "the kernel enforced the limits, in a cgroup for each run"
	case trial.Watchdog:
		if r.CountsTmpfs {
			return "a watchdog enforced the limits, not the kernel, so sockets' buffers did not count"
		}
		return "a watchdog enforced the limits, not the kernel, so files in tmpfs and sockets' buffers did not count"
	}
	return "nothing can enforce a limit on this system, so each run was judged by the peak of its largest process"
}

// A snippet is a setting in the words of one platform.
type snippet struct {
	Label string
	Lines []string
}

func snippets(s tune.Setting) []snippet {
	size := func(suffix string) string {
		if s.Limit%bytesize.MiB != 0 {
			return strconv.FormatInt(s.Limit, 10)
		}
		return strconv.FormatInt(s.Limit/bytesize.MiB, 10) + suffix
	}
	docker := fmt.Sprintf("docker run --memory=%[1]s --memory-swap=%[1]s", size("m"))
	kubernetes := []string{fmt.Sprintf("resources: {requests: {memory: %[1]s}, limits: {memory: %[1]s}}", size("Mi"))}
	systemd := []string{"MemoryMax=" + size("M"), "MemorySwapMax=0"}
	var all []snippet
	if pairs := s.Pairs(); len(pairs) > 0 {
		var entries []string
		for _, pair := range pairs {
			name, value, _ := strings.Cut(pair, "=")
			entries = append(entries, fmt.Sprintf("{name: %s, value: %q}", name, value))
			docker += " -e " + pair
		}
		kubernetes = append(kubernetes, "env: ["+strings.Join(entries, ", ")+"]")
		systemd = append(systemd, "Environment="+strings.Join(pairs, " "))
		all = []snippet{{"Environment", []string{"export " + strings.Join(pairs, " ")}}}
	}
	return append(all, snippet{"Docker", []string{docker + " IMAGE"}}, snippet{"Kubernetes", kubernetes}, snippet{"systemd", systemd})
}

// containerSize is exact for a size that someone will type.
func containerSize(size int64) string {
	if size%bytesize.MiB == 0 && size%bytesize.GiB != 0 {
		return fmt.Sprintf("%d MiB", size/bytesize.MiB)
	}
	return bytesize.Format(size)
}

func interval(i tune.Interval) string {
	return fmt.Sprintf("%s (%s to %s)", change(i.Value), change(i.Low), change(i.High))
}

func change(share float64) string { return fmt.Sprintf("%+d%%", int(math.Round(100*share))) }

// seconds prints a time to three digits.
func seconds(s float64) string {
	value, unit := s, "s"
	if s < 0.9995 {
		value, unit = s*1000, "ms"
	}
	decimals := 0
	if value < 9.995 {
		decimals = 2
	} else if value < 99.95 {
		decimals = 1
	}
	return fmt.Sprintf("%.*f %s", decimals, value, unit)
}

func roughly(d time.Duration) time.Duration { return d.Round(time.Second) }

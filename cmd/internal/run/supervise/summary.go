package supervise

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/config"
)

// Summary tells a person what a run of the plan used, in two lines, and adds one for each thing that went wrong.
// Only a kill is a warning.
func (p *Plan) Summary(r Result) Notes {
	notes := Notes{{config.LogInfo, p.peakLine(r)}, {config.LogInfo, costLine(r)}}

	// Anything under a tenth of the limit explains nothing.
	notable := max(p.Limit/10, 8*bytesize.MiB)
	if isContainerLimit(p.Source) && r.Peak > p.Limit && !r.PeakIsBound {
		notes.Add(config.LogInfo, "the peak is over 100%% since it counts mapped files, which the kernel can drop or may charge to another cgroup")
	} else if p.Limit > 0 && r.PeakFiles > notable && r.PeakFiles > r.Peak/4 {
		notes.Add(config.LogInfo, "%s of the peak was mapped files, which the kernel can drop", bytesize.Format(r.PeakFiles))
	}
	if isContainerLimit(p.Source) && r.CgroupPeak > r.Peak+notable {
		notes.Add(config.LogInfo, "the cgroup reached %s, with tmpfs, kernel memory and other processes", bytesize.Format(r.CgroupPeak))
	}
	if p.Source == "" && p.Cap == 0 && !r.PeakIsBound && r.Peak-r.PeakFiles > p.Limit {
		notes.Add(config.LogInfo, "over the limit: GOMEMLIMIT is soft, and covers only Go's memory in each process")
	}

	switch {
	case r.KernelKills > 0:
		notes.Add(config.LogWarn, "out of memory: the kernel killed %s", kernelVictims(r))
	case r.WatchdogKills == 0 && r.Signal != 0:
		notes.Add(config.LogInfo, "the command was ended by signal %d (%v)", int(r.Signal), r.Signal)
	}
	return notes
}

// WatchdogNote tells a person that the watchdog has killed a process.
func (p *Plan) WatchdogNote(victim Process, treeUse int64) Note {
	return Note{config.LogWarn, fmt.Sprintf("out of memory: the watchdog killed %s, with %s of %s in use",
		QuoteUnprintable(victim.Name), bytesize.Format(treeUse), bytesize.Format(p.Cap))}
}

func (p *Plan) peakLine(r Result) string {
	var line string
	switch {
	case r.Peak == 0:
		line = "peak memory unknown"
	case r.PeakIsBound:
		line = "peak at most " + bytesize.Format(r.Peak)
	default:
		line = "peak " + bytesize.Format(r.Peak)
	}
	if r.Peak > 0 && p.Limit > 0 {
		line += fmt.Sprintf(", %.0f%% of %s", 100*float64(r.Peak)/float64(p.Limit), p.limitInWords())
	}
	if p.MemoryLimit != "" {
		line += " (GOMEMLIMIT=" + QuoteUnprintable(p.MemoryLimit) + ")"
	}
	return line
}

func costLine(r Result) string {
	var parts []string
	switch largest := r.Largest; {
	case largest.Name != "" && (r.PeakIsBound || largest.Peak == 0):
		parts = append(parts, "largest process "+QuoteUnprintable(largest.Name))
	case largest.Name != "":
		parts = append(parts, "largest process "+QuoteUnprintable(largest.Name)+", "+bytesize.Format(largest.Peak))
	case largest.Peak > 0:
		parts = append(parts, "largest process "+bytesize.Format(largest.Peak)+", name unseen")
	}
	parts = append(parts, fmt.Sprintf("CPU %s in %s", Rounded(r.CPU), Rounded(r.Elapsed)))

	switch kills := r.KernelKills + int64(r.WatchdogKills); {
	case kills == 1:
		parts = append(parts, "1 OOM kill")
	case kills > 1:
		parts = append(parts, fmt.Sprintf("%d OOM kills", kills))
	case r.KillsKnown:
		parts = append(parts, "no OOM kill")
	default:
		parts = append(parts, "OOM kills unknown")
	}
	return strings.Join(parts, "; ")
}

// kernelVictims claims no more than is known: the kernel counts kills for a whole cgroup, and names nobody.
func kernelVictims(r Result) string {
	switch {
	case r.ChildOOMKilled && r.KernelKills == 1:
		return "the command"
	case r.ChildOOMKilled:
		return fmt.Sprintf("the command and %d more in its cgroup", r.KernelKills-1)
	}
	victims := "a process in the command's cgroup"
	if r.KernelKills > 1 {
		victims = fmt.Sprintf("%d processes in the command's cgroup", r.KernelKills)
	}
	// A small process that ended at the same time, such as the victim's shell, is no suspect.
	var names []string
	for _, suspect := range r.KernelVictims {
		if name := QuoteUnprintable(suspect.Name); suspect.Name != "" && suspect.Peak >= r.Largest.Peak/4 && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) > 0 {
		victims += ", probably " + strings.Join(names, ", ")
	}
	return victims
}

// Rounded returns a duration with as many digits as a person wants.
func Rounded(d time.Duration) time.Duration {
	switch {
	case d >= time.Minute:
		return d.Round(time.Second)
	case d >= time.Second:
		return d.Round(10 * time.Millisecond)
	}
	return d.Round(time.Millisecond)
}

// QuoteUnprintable quotes text that could steer a terminal, forge a line, or not be seen at all.
func QuoteUnprintable(text string) string {
	if text == "" || !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}

package steer

import (
	"fmt"
	"strings"
	"time"

	"github.com/headroom/headroom/cmd/internal/run/control"
	"github.com/headroom/headroom/cmd/internal/run/supervise"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/config"
	"github.com/headroom/headroom/internal/policy"
)

const (
	// A program is strained while its memory limit sets the pace of collection, and that takes this share of its CPU.
	strainedShare = 0.25
	// A warning comes after so much of that, and again while it lasts.
	warnAfter, warnAgain = 5 * time.Second, time.Minute
	// The summary gives advice if the strain was this share of the collector's time.
	notableStrain = 0.25
)

// strain is what a short limit has cost one program.
type strain struct {
	lasted, at    time.Duration // less the time without
	collector     time.Duration // CPU time while it held
	seenCollector time.Duration
	enough        int64 // the highest limit that it would have taken to end it
	stuck         bool
}

// A report tells a person what steering does and what it costs.
type report struct {
	batch bool
	notes chan supervise.Note
	said  chan struct{} // closed when the last has been
	told  map[string]bool
	quiet time.Duration // no warning of strain before this

	cpu, collector, strained, paused time.Duration
	stopped                          int64
	enough, limit                    int64
}

func newReport(options Options) *report {
	r := &report{batch: options.Batch, notes: make(chan supervise.Note, 16), said: make(chan struct{}), told: map[string]bool{}}
	go func() {
		defer close(r.said)
		for note := range r.notes {
			options.Say(note)
		}
	}()
	return r
}

// say drops a line rather than wait for a stderr that nobody reads.
func (r *report) say(level config.LogLevel, format string, args ...any) {
	select {
	case r.notes <- supervise.Note{Level: level, Text: fmt.Sprintf(format, args...)}:
	default:
	}
}

func (r *report) first(topic string) bool {
	told := r.told[topic]
	r.told[topic] = true
	return !told
}

// found names each word before it is first written.
func (r *report) found(name string, writable []control.Word) {
	var words []string
	for _, word := range writable {
		if r.first(word.String()) {
			words = append(words, word.String())
		}
	}
	if len(words) > 0 {
		r.say(config.LogInfo, "steering %s: may write %s in its Go runtime (--fixed never writes)",
			supervise.QuoteUnprintable(name), strings.Join(words, ", "))
	}
}

func (r *report) refused(name string, err error) {
	if r.first("refused") {
		r.say(config.LogInfo, "cannot steer %s, which keeps its first settings: %v", supervise.QuoteUnprintable(name), err)
	}
}

func (r *report) gaveUp(err error) {
	r.say(config.LogWarn, "steering has ended, and the first settings are back: %v", err)
}

func (r *report) tick(p *program) {
	d, s, name := p.decision, &p.strain, supervise.QuoteUnprintable(p.Name)
	if !p.steered && p.written > 0 && p.figures.MemoryLimit != p.written && r.first("foreign") {
		r.say(config.LogInfo, "%s has set its own memory limit, which stays as set", name)
	}
	if d.Overdue > 0 {
		r.say(config.LogWarn, "%s is stalled, with no memory left for its own code; taking what it would hold by default, so that the kernel ends it", name)
	} else if d.Stuck && !s.stuck && (p.steered || p.work.stopped > 0) {
		r.say(config.LogWarn, "memory has been critically short for %v; letting %s go, so that it gets on or the kernel ends it", policy.StuckAfter, name)
	}
	if d.CacheThrashing && r.first("cache") {
		r.say(config.LogWarn, "files in use are dropped from the cache and read back; more memory would make %s faster", name)
	}
	if d.Unenforced && p.steered && r.first("unenforced") {
		r.say(config.LogInfo, "%s needs more than the limit, and nothing enforces it; its collector has the usual room until it fits again", name)
	}
	if p.world.refusal != nil && r.first("pause") {
		r.say(config.LogInfo, "cannot pause %s with ptrace, so its collections take every processor but do not stop the world: %v", name, p.world.refusal)
	}
	if p.work.stopped > 0 && !r.batch && r.first("stops") {
		r.say(config.LogWarn, "%s allocates faster than it can collect in %s; its collections stop the world while that lasts",
			name, bytesize.Format(d.Limit))
	}

	elapsed, collected := p.now-s.at, p.work.collector-s.seenCollector
	s.at, s.seenCollector, s.stuck = p.now, p.work.collector, d.Stuck
	if p.figures.MemoryLimit >= d.Ample || d.CollectorShare < strainedShare {
		s.lasted = max(s.lasted-elapsed, 0)
		return
	}
	s.lasted, s.collector = min(s.lasted+min(elapsed, time.Second), warnAfter), s.collector+collected
	enough := enoughFor(d, p.outside)
	s.enough = max(s.enough, enough)
	if s.lasted == warnAfter && p.now >= r.quiet {
		r.quiet = p.now + warnAgain
		r.say(config.LogWarn, "%s spends %.0f%% of its CPU on GC for lack of memory; %s", name, 100*d.CollectorShare, remedy(enough, d.Limit))
	}
}

// enoughFor returns the limit under which the collector would run no more often than with none.
func enoughFor(d policy.Decision, outside int64) int64 {
	const step = 8 * bytesize.MiB
	usable := 1 - float64(d.Reserve)/float64(max(d.Limit, 2*d.Reserve, 1))
	return int64(float64(max(outside, 0)+d.Ample)/usable)/step*step + step
}

func remedy(enough, limit int64) string {
	if enough <= limit {
		return "there is room for a higher GOMEMLIMIT"
	}
	return "a limit of " + bytesize.Format(enough) + " would end that"
}

// add counts a program that has ended, or is steered no longer.
func (r *report) add(p *program) {
	r.cpu, r.collector, r.paused, r.stopped = r.cpu+p.work.collector+max(p.work.program+p.work.now.cpu-p.work.collected.cpu, 0), r.collector+p.work.collector, r.paused+p.work.paused, r.stopped+p.work.stopped
	r.strained += p.strain.collector
	if p.strain.enough > r.enough {
		r.enough, r.limit = p.strain.enough, p.decision.Limit
	}
}

// summary waits for the earlier lines, so that it comes after them.
func (r *report) summary() (notes supervise.Notes) {
	close(r.notes)
	<-r.said
	if r.collector == 0 {
		return nil
	}
	line := fmt.Sprintf("GC took %.0f%% of Go's CPU, and paused it for %v", 100*r.collector.Seconds()/r.cpu.Seconds(), supervise.Rounded(r.paused))
	if r.stopped > 0 {
		line += fmt.Sprintf(" (stop-the-world collections: %d)", r.stopped)
	}
	notes.Add(config.LogInfo, "%s", line)
	if r.strained.Seconds() >= notableStrain*r.collector.Seconds() {
		notes.Add(config.LogInfo, "GC ran more often for lack of memory; %s", remedy(r.enough, r.limit))
	}
	return notes
}

package diagnose

import (
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/recording"
)

// A situation is what the facts come to. All precedence among sources is settled in making it, by the files named
// situation*.go, and explainers only read it.
type situation struct {
	facts *evidence.Facts

	limit                  evidence.Limit  // on resident memory; 0 bytes if the evidence has none
	memoryLimit, gcPercent evidence.Figure // GOMEMLIMIT if one is set, and GOGC, which is negative for off
	end                    ending
	noise                  int64 // a change in the heap that means nothing
	short                  bool  // memory ran out, or nearly

	// The sources that have every part at one moment.
	run      *evidence.Timeline // or nil
	moment   recording.Sample   // the run's most telling, or the same figures from the governor's metrics
	exact    bool               // there is such a moment
	momentAt evidence.Origin
	governor *evidence.Governor // or nil

	// The system's view.
	kill    *evidence.Kill // the kernel's report, or nil
	group   usage
	split   processSplit
	program program
	use     int64 // what the kernel could not take back, or the most that is seen of it

	// The runtime's.
	series    [][]evidence.RuntimeStats
	stats     evidence.RuntimeStats // the latest of the largest process
	footprint footprint
	live      evidence.Figure
	goal      evidence.Figure // at which the next collection is due
	pace      pace
	sites     sites
	crowds    crowds
	keeper    keeper
	work      work
	traces    traces
	block     block

	goroutines, heap, garbage, retained, native, others, tmpfs, kernel, cache part

	goroutinesExplainHeap bool
}

// A part is one use of memory.
type part struct {
	low, high int64 // bounds, in bytes
	share     float64
	course    course
	at        evidence.Origin

	exact    bool // it was measured at the same moment as the rest
	inferred bool // it is what is left of other figures, which may be of other moments
	suspect  bool // it shows a fault at any size

	covers  []*part         // that are only its symptoms, once it is a cause
	explain func() *Finding // which is nil if the part turns out harmless
}

func situationOf(facts *evidence.Facts) *situation {
	s := &situation{facts: facts, series: facts.RuntimeSeries(), kill: killInQuestion(facts)}
	s.readMoment()
	s.readLimits()
	s.end = s.readEnding()
	s.short = s.end.killed() || s.moment.Short() || s.governor != nil && s.governor.Short()

	s.stats, s.group = largestReading(s.series), s.readUsage()
	s.split = s.readProcesses()
	s.program = s.readProgram()
	s.crowds = readCrowds(s)
	s.sites = readSites(s)
	s.pace = s.readPace()
	s.readHeap()
	s.keeper = s.readKeeper()
	s.footprint = s.readFootprint()
	s.measureParts()
	return s
}

func (s *situation) readMoment() {
	if n := len(s.facts.Governors); n > 0 && s.facts.Governors[n-1].Split() {
		g := &s.facts.Governors[n-1]
		s.governor, s.momentAt, s.exact = g, g.Go.At, s.kill == nil // a scrape is never of the moment of a kill
		s.moment = recording.Sample{
			Go: g.Go.Value, Native: g.Native.Value, Live: min(g.Live.Value, g.Go.Value), MemoryLimit: g.MemoryLimit.Value,
		}
		if g.Shared() {
			s.moment.Others, s.moment.Tmpfs, s.moment.Kernel, s.moment.Cache = g.Others.Value, g.Tmpfs.Value, g.Kernel.Value, g.Cache.Value
		}
	}
	if len(s.facts.Timelines) > 0 {
		s.run = &s.facts.Timelines[0]
		s.moment, s.momentAt, s.exact = s.run.Samples[s.run.Focus()], s.run.At, true
	}
}

// readLimits takes the most trusted bound on resident memory, and the runtime's own word before the environment's.
func (s *situation) readLimits() {
	for _, l := range s.facts.Limits {
		if l.Kind != evidence.AddressLimit && (s.limit.Bytes == 0 || l.Kind <= s.limit.Kind) {
			s.limit = l
		}
	}
	// A kernel's log may hold the kills of other containers too.
	if s.kill != nil && s.limit.Kind == evidence.ContainerLimit && s.kill.Cgroup.Limit.Value > 0 {
		s.limit.Bytes, s.limit.At = s.kill.Cgroup.Limit.Value, s.kill.Cgroup.Limit.At
	}
	for _, setting := range s.facts.Settings {
		if size, err := bytesize.Parse(setting.Value); setting.Name == "GOMEMLIMIT" && err == nil {
			s.memoryLimit = evidence.Known(size, setting.At)
		}
		if percent, err := strconv.ParseInt(setting.Value, 10, 32); setting.Name == "GOGC" && err == nil {
			s.gcPercent = evidence.Known(percent, setting.At)
		} else if setting.Name == "GOGC" && setting.Value == "off" {
			s.gcPercent = evidence.Known(-1, setting.At)
		}
	}
	for _, r := range s.facts.Runtime {
		if r.MemoryLimit.Known {
			s.memoryLimit = r.MemoryLimit
		}
		if r.GCPercent.Known {
			s.gcPercent = r.GCPercent
		}
	}
	if s.noise = threshold.Noise; s.limit.Kind != evidence.HostLimit {
		s.noise = max(s.noise, scaled(s.limit.Bytes, threshold.Level/4))
	}
	if s.memoryLimit.Value >= math.MaxInt64/2 {
		s.memoryLimit = evidence.Figure{}
	}
}

// governed reports whether headroom's governor acts on the program.
func (s *situation) governed() bool { return s.facts.Steering.Mode >= evidence.Runs }

// troubled reports pressure in any of the governor's scrapes or in its log, or work that was refused in their time.
func (s *situation) troubled() bool {
	return s.facts.Steering.Troubled != evidence.Origin{} || slices.ContainsFunc(s.facts.Governors, func(g evidence.Governor) bool {
		first := s.facts.Governors[0].Refused
		return g.Short() || first.Known && g.Refused.Value > first.Value
	})
}

// operated reports whether the reader runs the program from outside, and may not have its source.
func (s *situation) operated() bool { return s.run != nil && s.run.Outside }

// room is what the limit leaves for Go, or 0 if there is no limit.
func (s *situation) room() int64 {
	if m := s.moment; s.exact && s.limit.Bytes > 0 {
		return max(s.limit.Bytes-(m.Use()-m.Go-m.Unsplit), s.limit.Bytes/2)
	}
	return s.limit.Bytes
}

// fills reports whether size is that share of the room, if there is a limit.
func (s *situation) fills(size int64, share float64) bool {
	return s.limit.Bytes > 0 && reaches(size, share, s.room())
}

// history returns a figure of a recording, up to its telling moment. Samples that lack it are left out.
func (s *situation) history(figure func(recording.Sample) int64) (series []reading) {
	if s.run == nil {
		return nil
	}
	for _, m := range s.run.Samples {
		if value := figure(m); m.Time <= s.moment.Time && (value > 0 || m.Time == s.moment.Time && len(series) == 0) {
			series = append(series, reading{value: value, since: m.Time, at: s.run.At})
		}
	}
	return series
}

// seriesOf returns a figure of the runtime's readings, without those that lack it.
func seriesOf(stats []evidence.RuntimeStats, figure func(evidence.RuntimeStats) evidence.Figure) (series []reading) {
	for _, r := range stats {
		if f := figure(r); f.Known {
			series = append(series, reading{f.Value, r.Uptime, r.TotalAlloc.Value, f.At})
		}
	}
	return series
}

// sortByTime leaves the order of reading if any has no time.
func sortByTime[T any](all []T, timeOf func(T) time.Time) {
	if !slices.ContainsFunc(all, func(each T) bool { return timeOf(each).IsZero() }) {
		slices.SortStableFunc(all, func(a, b T) int { return timeOf(a).Compare(timeOf(b)) })
	}
}

// size is bytesize.Format, which nearly every sentence needs.
func size(bytes int64) string { return bytesize.Format(bytes) }

func number(n int64) string { return strconv.FormatInt(n, 10) }

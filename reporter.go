package headroom

import (
	"log/slog"
	"strconv"
	"time"

	"github.com/headroom/headroom/cgroup"
	"github.com/headroom/headroom/internal/config"
	"github.com/headroom/headroom/internal/gate"
	"github.com/headroom/headroom/internal/host/hostlog"
	"github.com/headroom/headroom/internal/measure"
	"github.com/headroom/headroom/internal/policy"
)

// repeatAfter is the least time between two lines on a thing that can come and go.
const repeatAfter = time.Minute

// A reporter logs the changes that a person should know of. It allocates only when it logs.
type reporter struct {
	log    *hostlog.Logger
	config config.Config
	hidden string

	started   bool
	last      State
	lastFound int64 // the limit that the system told of
	pressure  Pressure
	wanted    Settings
	work      Work // as last told of

	// What is said once, and what may be said again later.
	readFailure, noMargin, cacheThrash once
	usersLimit, usersPercent           once
	resized, observed, unenforced      throttle
	heldBack, stalled                  throttle
	rose                               [Critical + 1]throttle
}

type once bool

func (o *once) first() bool {
	done := *o
	*o = true
	return !bool(done)
}

type throttle struct{ next time.Duration }

func (t *throttle) allow(now time.Duration) bool {
	if now < t.next {
		return false
	}
	t.next = now + repeatAfter
	return true
}

func (r *reporter) badSettings(problems []error) {
	for _, err := range problems {
		r.log.Warn("ignoring a setting", slog.String("error", err.Error()))
	}
}

func (r *reporter) badFile(err error) {
	r.log.Warn("going on without a file that cannot be read; if that hides the limit, set HEADROOM_LIMIT",
		slog.String("error", err.Error()))
}

func (r *reporter) failedTick(err error) {
	if r.readFailure.first() {
		r.log.Warn("cannot measure memory; the last settings stay until it works again", slog.String("error", err.Error()))
	}
}

func (r *reporter) tick(state State, reading measure.Reading, d policy.Decision, memoryLimit, gcPercent *setting) {
	now := reading.Sample.Now
	if !r.started {
		r.start(state, d, reading.Memory, memoryLimit, gcPercent)
		r.started, r.lastFound, r.wanted = true, reading.Memory.Limit, state.Wanted
	}
	if found := reading.Memory; found.Limit != r.lastFound && (r.isResize(found) || r.resized.allow(now)) {
		r.log.Info("the limit changed", size("from", r.lastFound), size("to", found.Limit), slog.String("file", found.File))
		r.lastFound = found.Limit
	}
	r.usersSettings(state, d, memoryLimit, gcPercent)
	r.pressureChange(state, d, now)
	r.limitLifted(state, memoryLimit.isUsers(), now)
	r.workHeldBack(state, now)
	if d.CacheThrashing && r.cacheThrash.first() {
		r.log.Warn("files in use are dropped from the cache and read back; more memory would make the program faster",
			size("limit", reading.Memory.Limit), size("cache", reading.Memory.Use.Clean))
	}
	if state.Observing && state.Wanted != r.wanted && r.observed.allow(now) {
		r.wanted = state.Wanted
		r.log.Info("would set", append(settingsAttrs(state.Wanted), useAttrs(state)...)...)
	}
	if r.config.Log == config.LogDebug && (state.Wanted != r.last.Wanted || d.Action != policy.Nothing) {
		r.log.Debug("decided", append(append(settingsAttrs(state.Wanted), useAttrs(state)...),
			slog.Bool("collect", d.Action != policy.Nothing))...)
	}
	r.last = state
}

// start writes the one line: the limit, where it came from, and what the governor will do.
func (r *reporter) start(state State, d policy.Decision, found cgroup.Memory, memoryLimit, gcPercent *setting) {
	if state.Limit == 0 {
		r.log.Warn("no memory limit found, so nothing is governed; set HEADROOM_LIMIT")
		return
	}
	from := found.File
	if state.Source == config.UserSource {
		from = "HEADROOM_LIMIT or Options.Limit"
	}
	limitPlan, percentPlan := "GOMEMLIMIT is steered", "GOGC is raised by need"
	if memoryLimit.isUsers() && r.usersLimit.first() {
		limitPlan = "GOMEMLIMIT is yours and kept"
	}
	if gcPercent.isUsers() && r.usersPercent.first() {
		percentPlan = "GOGC is yours and kept"
	} else if !d.MayRaiseGCPercent {
		percentPlan = "GOGC is left alone"
	}
	attrs := append([]slog.Attr{size("limit", state.Limit), slog.String("source", state.Source), slog.String("from", from)},
		append(settingsAttrs(state.Wanted), slog.String("plan", limitPlan+"; "+percentPlan))...)
	if state.Source == string(cgroup.Host) && r.hidden != "" {
		attrs = append(attrs, slog.String("note", "host RAM is a guess: "+r.hidden+"; if there is one, set HEADROOM_LIMIT"))
	}
	if state.Observing {
		r.log.Info("observing memory; these settings are not applied", attrs...)
	} else {
		r.log.Info("governing memory", attrs...)
	}
}

func (r *reporter) usersSettings(state State, d policy.Decision, memoryLimit, gcPercent *setting) {
	const kept = "other code has changed a setting, which stays as set"
	if memoryLimit.isUsers() && r.usersLimit.first() {
		r.log.Info(kept, slog.Int64(memoryLimit.name, memoryLimit.value))
	}
	if gcPercent.isUsers() && r.usersPercent.first() {
		r.log.Info(kept, slog.Int64(gcPercent.name, gcPercent.value))
	}
	outside := state.Use.Total - state.Use.Go
	if state.Source == string(cgroup.Host) {
		outside = state.Use.Native
	}
	if state.Limit > 0 && memoryLimit.isUsers() && memoryLimit.value > state.Limit-outside-d.Reserve/2 && r.noMargin.first() {
		r.log.Warn("your GOMEMLIMIT leaves no margin under the limit; lower it, or remove it so that headroom can steer",
			slog.Int64(memoryLimit.name, memoryLimit.value), size("limit", state.Limit), size("outside_go", outside))
	}
}

// pressureChange tells of a rise, and of the end of one that it told of.
func (r *reporter) pressureChange(state State, d policy.Decision, now time.Duration) {
	switch {
	case state.Pressure > r.pressure && r.rose[state.Pressure].allow(now):
		write := r.log.Info
		if state.Pressure == Critical {
			write = r.log.Warn
		}
		write("memory pressure is "+state.Pressure.String(), append(useAttrs(state), slog.Bool("thrashing", d.Thrashing))...)
	case state.Pressure == Normal && r.pressure != Normal:
		r.log.Info("memory pressure is normal again", useAttrs(state)...)
	default:
		return
	}
	r.pressure = state.Pressure
}

func (r *reporter) limitLifted(state State, usersLimit bool, now time.Duration) {
	if state.Unenforced && !r.last.Unenforced && r.unenforced.allow(now) {
		r.log.Warn("use is above the limit and nothing enforces it; the collector has its usual room until the program fits again",
			useAttrs(state)...)
	}
	if state.Stuck && !r.last.Stuck {
		answer := "lifting the memory limit, so that the program gets on or the kernel ends it"
		switch {
		case state.Observing:
			answer = "a governor that was not observing would now give way"
		case r.config.ExitWhenStuck:
			answer = "exiting with status " + strconv.Itoa(ExitStuck) + ", as asked"
		case usersLimit:
			answer = "letting work through, but GOMEMLIMIT is yours and stays"
		}
		r.log.Warn("memory has been critically short for "+policy.StuckAfter.String()+"; "+answer, useAttrs(state)...)
	}
}

func (r *reporter) workHeldBack(state State, now time.Duration) {
	work := state.Work
	delayed, refused := work.Delayed-r.work.Delayed, work.Refused-r.work.Refused
	if (refused > 0 || delayed > 0 && state.Observing) && r.heldBack.allow(now) {
		r.work = work
		attrs := append([]slog.Attr{slog.Int64("refused", refused), slog.Int64("delayed", delayed), size("promised", work.Promised)},
			useAttrs(state)...)
		if state.Observing {
			r.log.Info("would hold work back for lack of memory", attrs...)
		} else {
			r.log.Warn("refusing work for lack of memory", attrs...)
		}
	}
	if work.Waiting > 0 && gate.Process.Stalled() >= policy.StuckAfter && r.stalled.allow(now) {
		r.log.Warn("Reserve has waited "+policy.StuckAfter.String()+" for a release; unless the work is that slow, look for a "+
			"release that is never called, or a caller that waits while it holds a reservation",
			slog.Int("waiting", work.Waiting), size("promised", work.Promised), size("limit", state.Limit))
	}
}

func size(key string, bytes int64) slog.Attr { return slog.Int64(key+"_bytes", bytes) }

func useAttrs(state State) []slog.Attr {
	use := state.Use
	return []slog.Attr{size("limit", state.Limit), size("use", use.Total), size("go", use.Go), size("live_heap", state.LiveHeap),
		size("native", use.Native), size("others", use.Others), size("tmpfs", use.Tmpfs), size("kernel", use.Kernel)}
}

// settingsAttrs gives the settings as the runtime holds them: math.MaxInt64 is no limit, and a GOGC of -1 is off.
func settingsAttrs(s Settings) []slog.Attr {
	return []slog.Attr{slog.Int64("GOMEMLIMIT", s.MemoryLimit), slog.Int("GOGC", s.GCPercent)}
}

// isResize tells a change that someone made from the drift of a host's RAM, or of what siblings leave of a parent's limit.
func (r *reporter) isResize(found cgroup.Memory) bool {
	return found.Source != cgroup.Host && max(found.Limit-r.lastFound, r.lastFound-found.Limit) > r.lastFound/8
}

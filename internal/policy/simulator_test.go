package policy

import (
	"math"
	"math/rand/v2"
	"time"
)

const mib = 1 << 20

// A curve gives MiB, or MiB a second, over seconds.
type curve func(seconds float64) float64

func flat(value float64) curve { return func(float64) float64 { return value } }

// ramp moves from one value to another between two moments.
func ramp(from, to, start, end float64) curve {
	return func(s float64) float64 { return from + (to-from)*clamp((s-start)/(end-start), 0, 1) }
}

func sum(a, b curve) curve { return func(s float64) float64 { return a(s) + b(s) } }

func noisy(c curve, amplitude float64) curve {
	random := rand.New(rand.NewPCG(1, 2))
	return func(s float64) float64 { return c(s) + amplitude*random.Float64() }
}

func (c curve) bytes(now time.Duration) int64 {
	if c == nil {
		return 0
	}
	return int64(c(now.Seconds()) * mib)
}

// A program is a model of a Go process: its load, and a runtime that paces collections as the real one does.
type program struct {
	live, allocation curve
	native           curve
	untouched        curve         // the part of live that was never written to
	markCost         time.Duration // CPU time for each live MiB
	missCost         time.Duration // CPU time for each MiB allocated while GOGC is raised
	finalizers       curve         // for each MiB allocated
	descriptors      Descriptors
	config           Config
	ungoverned       bool
	users            Settings // what the user set; zero for neither

	runtime     Runtime
	marking     time.Duration // left of the collection under way
	born        int64         // allocated during it, and so kept by it
	releasing   bool
	collected   bool
	misses      time.Duration
	unreachable float64 // objects with a finalizer, since the last collection

	state    State
	decision Decision
	ticked   time.Duration
	history  []moment
	actions  int
}

type moment struct {
	at  time.Duration
	use int64
	Decision
}

// A world is programs under one limit, with whatever else counts against it.
type world struct {
	limit     curve
	kind      LimitKind
	others    curve
	hotFiles  curve // read again and again, at 200 MiB a second where they do not fit
	programs  []*program
	now       time.Duration
	refaulted int64
	peak      int64
	killedAt  time.Duration
}

const (
	simStep     = time.Millisecond
	simOverhead = 3 * mib
)

func (w *world) run(length time.Duration) *world {
	for _, p := range w.programs {
		if w.now == 0 {
			p.runtime.Settings = p.withUsers(Settings{NoMemoryLimit, DefaultGCPercent})
			p.runtime.Objects = p.live.bytes(0)
			p.runtime.Live = p.runtime.Objects
		}
	}
	for end := w.now + length; w.now < end && w.killedAt == 0; w.now += simStep {
		for _, p := range w.programs {
			waited := w.now - p.ticked
			if !p.ungoverned && (waited >= p.decision.Wait || p.collected && waited >= p.decision.WaitAfterGC) {
				p.tick(w)
			}
			p.advance(w.now)
		}
		use, limit := w.use(), w.limit.bytes(w.now)
		if hot := w.hotFiles.bytes(w.now); hot > max(limit-use, 0) {
			w.refaulted += 200 * mib / 1000
		}
		if w.peak = max(w.peak, use); use > limit {
			w.killedAt = w.now + simStep
		}
	}
	return w
}

func (w *world) use() int64 {
	use := w.others.bytes(w.now)
	for _, p := range w.programs {
		use += p.resident(w.now) + p.native.bytes(w.now)
	}
	return use
}

func (p *program) mapped() int64 { return simOverhead + p.runtime.Objects + p.runtime.Free }

func (p *program) resident(now time.Duration) int64 { return p.mapped() - p.untouched.bytes(now) }

func (p *program) withUsers(s Settings) Settings {
	if p.users.MemoryLimit != 0 {
		s.MemoryLimit = p.users.MemoryLimit
	}
	if p.users.GCPercent != 0 {
		s.GCPercent = p.users.GCPercent
	}
	return s
}

func (p *program) tick(w *world) {
	p.runtime.Mapped = p.mapped()
	limit, use := w.limit.bytes(w.now), w.use()
	p.state, p.decision = Step(p.state, p.config, Sample{
		Now: w.now, Limit: limit, Kind: w.kind, Use: use, Refaulted: w.refaulted,
		Cache: clamp(limit-use, 0, w.hotFiles.bytes(w.now)),
		Own:   p.resident(w.now) + p.native.bytes(w.now), GoResident: p.resident(w.now), Go: p.runtime,
		CPU: p.cpu(w.now), Descriptors: p.descriptors,
		UsersMemoryLimit: p.users.MemoryLimit != 0, UsersGCPercent: p.users.GCPercent != 0,
	})
	p.runtime.Settings, p.ticked, p.collected = p.decision.Settings, w.now, false
	p.history = append(p.history, moment{w.now, use, p.decision})
	if p.decision.Action != Nothing && !p.releasing {
		p.actions++
		p.runtime.ForcedCycles++
		p.releasing = p.decision.Action == Release
		p.startMarking()
	}
}

func (p *program) cpu(now time.Duration) time.Duration {
	return now + p.runtime.CollectorCPU + p.misses
}

func (p *program) goal() int64 {
	r := p.runtime
	goal := int64(math.MaxInt64)
	if percent := int64(r.Settings.GCPercent); percent >= 0 {
		goal = max(r.Live+r.Live*percent/100, 4*mib*percent/100)
	}
	return max(min(goal, (r.Settings.MemoryLimit-simOverhead)/100*97), r.Live)
}

func (p *program) cycleCost() time.Duration {
	return 200*time.Microsecond + p.markCost*time.Duration(p.runtime.Live/mib)
}

func (p *program) startMarking() {
	if p.marking <= 0 {
		p.marking, p.born = p.cycleCost(), 0
	}
}

func (p *program) advance(now time.Duration) {
	r := &p.runtime
	live := p.live.bytes(now)
	allocated := max(p.allocation.bytes(now)/1000, live-r.Objects)
	goal := p.goal()
	if p.marking > 0 && r.Objects+allocated > goal {
		allocated = max(allocated/2, live-r.Objects) // assists slow the program, but only as far as the limiter lets them
	}
	r.Allocated, r.Objects, r.Free = r.Allocated+allocated, r.Objects+allocated, max(r.Free-allocated, 0)
	if r.Settings.GCPercent > DefaultGCPercent {
		p.misses += p.missCost * time.Duration(allocated) / mib
	}
	p.unreachable += float64(p.finalizers.bytes(now)) / mib * float64(allocated) / mib
	if allocated > 0 { // the runtime returns pages and starts collections only as it allocates
		r.Free = clamp(r.Settings.MemoryLimit-simOverhead-r.Objects, 0, r.Free)
		if lead := int64(p.cycleCost()/simStep) * allocated; r.Objects >= goal-min(lead, (goal-r.Live)*3/10) {
			p.startMarking()
		}
	}
	if r.Objects+r.Free > goal+goal/10 {
		r.Free = max(r.Free-10*mib/1000, 0) // the background scavenger
	}
	if p.marking <= 0 {
		return
	}
	p.born += allocated
	if p.marking -= simStep; p.marking <= 0 {
		r.CollectorCPU, r.ProgramCPU = r.CollectorCPU+p.cycleCost(), now
		r.Live = min(live+p.born, r.Objects)
		r.Free, r.Objects = r.Free+r.Objects-r.Live, r.Live
		if p.releasing {
			r.Free, p.releasing = 0, false
		}
		r.Cycles++
		r.Finalizers, p.unreachable = r.Finalizers+1+int64(p.unreachable), 0
		p.collected = true
	}
}

// first returns when the program's decisions first met a condition, or -1.
func (p *program) first(condition func(moment) bool) time.Duration {
	for _, m := range p.history {
		if condition(m) {
			return m.at
		}
	}
	return -1
}

func (p *program) worstPressure() (worst Pressure) {
	for _, m := range p.history {
		worst = max(worst, m.Pressure)
	}
	return worst
}

// changesSince counts the changes of settings and of pressure.
func (p *program) changesSince(start time.Duration) (changes int) {
	for i, m := range p.history[1:] {
		if before := p.history[i]; m.at >= start && (m.Settings != before.Settings || m.Pressure != before.Pressure) {
			changes++
		}
	}
	return changes
}

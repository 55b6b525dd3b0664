package tune_test

import (
	"context"
	"math"
	"math/rand/v2"
	"time"

	"github.com/headroom/headroom/cmd/internal/sizing/tune"
)

const mib = 1 << 20

// A program is a model of a Go program with a steady live heap. Sizes are in MiB, and times in seconds.
type program struct {
	live, allocated float64
	outside         float64 // cgo or mmap
	processes       float64 // each with that heap; 0 is 1
	work            float64 // the time with no collection
	markCost        float64 // the time to mark a MiB
	idleCores       float64 // the share of marking that costs CPU but no time

	ignoresLimit, governed bool
	// hotFiles is how much page cache it needs for its speed. Their cost shows in no figure of the collector's.
	hotFiles float64
}

// A behaviour is what a program does under a setting, with no noise.
type behaviour struct{ elapsed, cpu, gcCPU, cycles, goal, peak float64 }

// memoryLimit is the GOMEMLIMIT in force, which a governor sets from its size.
func memoryLimit(k tune.Knobs) float64 { return float64(k.Soft) + 0.9*float64(k.Size) }

func (p program) under(s tune.Setting) behaviour {
	goal := p.live * 2
	if s.GOGC == tune.GCOff {
		goal = math.Inf(1)
	} else if s.GOGC > 0 {
		goal = p.live * (1 + float64(s.GOGC)/100)
	}
	if soft := memoryLimit(s.Knobs); soft > 0 && !p.ignoresLimit {
		goal = min(goal, 0.94*soft/mib)
	}
	// The runtime's limiter holds collection to half of the CPU, and lets the heap grow instead.
	goal = max(goal, p.live+p.allocated*p.live*p.markCost/(p.work*1.5), p.live*1.01)
	b := behaviour{goal: goal, cycles: math.Ceil(p.allocated / (goal - p.live))}
	b.gcCPU = p.allocated / (goal - p.live) * p.live * p.markCost
	b.cpu, b.elapsed = p.work+b.gcCPU, p.work+b.gcCPU*(1-p.idleCores)
	b.peak = max(p.processes, 1)*(goal*1.04+1) + p.outside
	if room := float64(s.Limit)/mib - b.peak; s.Limit > 0 && room < p.hotFiles && room >= 0 {
		b.elapsed *= 1 + 2*(1-room/p.hotFiles)
	}
	return b
}

func (p program) slowdown(s tune.Setting) float64 {
	return p.under(s).elapsed/p.under(tune.Setting{}).elapsed - 1
}

// smallest sweeps every container, GOMEMLIMIT and GOGC, and returns the least that is fast enough and leaves a tenth
// of itself, or of Go's part of it, unused.
func (p program) smallest(allowed float64) float64 {
	best := math.Inf(1)
	for soft := p.live; soft < 3*p.live; soft *= 1.005 {
		for _, gogc := range []int{100, 400} {
			knobs := tune.Knobs{Soft: int64(soft * mib), GOGC: gogc}
			limit := max(soft/0.9, p.under(tune.Setting{Knobs: knobs}).peak*1.05+2)
			for p.slowdown(tune.Setting{Limit: int64(limit * mib), Knobs: knobs}) > allowed && limit < 10*p.live+p.outside {
				limit *= 1.01
			}
			if limit < 10*p.live+p.outside {
				best = min(best, limit)
			}
		}
	}
	return best
}

// A machine runs a program with seeded noise. It is a [tune.Runner].
type machine struct {
	program
	noise, drift, peakNoise float64 // standard deviations, as shares; drift is of each step of a random walk
	random                  *rand.Rand
	alter                   func(number int, r *tune.Run) // if set, changes each run before it is returned

	speed float64
	runs  int
	trial tune.Trial // the latest
}

func newMachine(p program, noise float64, seed uint64) *machine {
	return &machine{program: p, noise: noise, drift: noise / 4, peakNoise: 0.005, random: rand.New(rand.NewPCG(seed, 1))}
}

func (m *machine) Run(_ context.Context, trial tune.Trial) (tune.Run, error) {
	m.trial = trial
	b := m.under(trial.Setting)
	m.speed += m.drift * m.random.NormFloat64()
	luck := m.speed + m.noise*m.random.NormFloat64()
	cpuLuck := luck/2 + m.noise/4*m.random.NormFloat64()
	r := tune.Run{
		Outcome: tune.Finished, IsGo: true, Governor: m.governed,
		Peak:    int64(b.peak * mib * math.Exp(m.peakNoise*m.random.NormFloat64())),
		Elapsed: seconds(b.elapsed * math.Exp(luck)), CPU: seconds(b.cpu * math.Exp(cpuLuck)),
	}
	done := 1.0
	switch {
	case trial.Limit > 0 && r.Peak > trial.Limit:
		r.Outcome, r.Peak, done = tune.Killed, trial.Limit, 0.3
	case trial.Deadline > 0 && r.Elapsed > trial.Deadline:
		r.Outcome, done = tune.TimedOut, float64(trial.Deadline)/float64(r.Elapsed)
	}
	r.Elapsed, r.CPU = seconds(r.Elapsed.Seconds()*done), seconds(r.CPU.Seconds()*done)
	cycles := math.Ceil(b.cycles * done * max(m.processes, 1))
	r.GC = tune.Collector{
		Traced: true, Cycles: int(cycles), CPU: seconds(b.gcCPU * done * math.Exp(cpuLuck)),
		Marked: int64(cycles * m.live * mib), MaxLive: int64(m.live * mib), MaxHeap: int64(b.goal * mib),
	}
	if b.goal > 1.1*m.live+4 && (m.ignoresLimit || memoryLimit(trial.Knobs) == 0 || b.goal*mib < memoryLimit(trial.Knobs)) {
		r.GC.MaxFreeGoal = int64(b.goal * mib)
	}
	r.Spent = r.Elapsed
	if m.runs++; m.alter != nil {
		m.alter(m.runs, &r)
	}
	return r, nil
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

// programs are the kinds that the search must handle.
var programs = map[string]program{
	"few pointers":    {live: 200, allocated: 4000, work: 10, markCost: 0.00002},
	"many pointers":   {live: 200, allocated: 4000, work: 10, markCost: 0.0008},
	"idle cores":      {live: 200, allocated: 4000, work: 10, markCost: 0.0004, idleCores: 0.6},
	"mostly cgo":      {live: 100, allocated: 3000, outside: 400, work: 10, markCost: 0.0002},
	"some cgo":        {live: 100, allocated: 3000, outside: 60, work: 10, markCost: 0.0002},
	"three processes": {live: 100, allocated: 3000, processes: 3, work: 10, markCost: 0.0002},
	"small":           {live: 20, allocated: 600, work: 1, markCost: 0.0003},
	"huge":            {live: 20000, allocated: 400000, work: 600, markCost: 0.0001},
	"governed":        {live: 200, allocated: 4000, work: 10, markCost: 0.0002, governed: true},
}

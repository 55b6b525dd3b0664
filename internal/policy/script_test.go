package policy

import "time"

// A script is a program in 1,000 MiB whose sample a test edits between ticks. Unlike the simulator's programs it does
// not answer the settings, so it shows one mechanism at a time.
type script struct {
	state State
	Sample
	Config    Config
	Decision  Decision
	cycleCost time.Duration
}

const scriptTick = 10 * time.Millisecond

func newScript(liveMiB int64) *script {
	live := liveMiB * mib
	return &script{Sample: Sample{Limit: 1000 * mib, Use: live, Own: live, GoResident: live, Go: Runtime{Mapped: live, Objects: live, Live: live}}}
}

// with adds resident memory to one of the runtime's figures.
func (g *script) with(figure *int64, mebibytes int64) {
	for _, each := range []*int64{figure, &g.Go.Mapped, &g.GoResident, &g.Own, &g.Use} {
		*each += mebibytes * mib
	}
}

// run ticks every scriptTick, and returns how many collections were started.
func (g *script) run(length time.Duration, each func()) (actions int) {
	for end := g.Now + length; g.Now < end; g.Now += scriptTick {
		if each != nil {
			each()
		}
		g.state, g.Decision = Step(g.state, g.Config, g.Sample)
		if g.Go.Settings = g.Decision.Settings; g.Decision.Action != Nothing {
			actions++
			g.Go.ForcedCycles++
			g.collect()
		}
	}
	return actions
}

func (g *script) tick() Decision {
	g.run(scriptTick, nil)
	return g.Decision
}

func (g *script) collect() {
	g.Go.Cycles, g.Go.CollectorCPU, g.Go.ProgramCPU = g.Go.Cycles+1, g.Go.CollectorCPU+g.cycleCost, g.Now
}

// working allocates so many MiB a second, with a collection of that cost after every gap.
func (g *script) working(rate int64, gap, cost time.Duration) func() {
	g.cycleCost = cost
	return func() {
		if g.Go.Allocated += rate * mib / int64(time.Second/scriptTick); g.Now > 0 && g.Now%gap == 0 {
			g.collect()
		}
	}
}

func (g *script) limitMiB() int64 { return g.Decision.Settings.MemoryLimit / mib }

const never = time.Hour

package trial

import (
	"strings"

	"github.com/headroom/headroom/cmd/internal/run/control"
	"github.com/headroom/headroom/cmd/internal/run/environ"
	"github.com/headroom/headroom/cmd/internal/sizing/tune"
	"github.com/headroom/headroom/internal/config"
)

// tuned are the variables that a run's setting decides.
var tuned = []string{"GOMEMLIMIT", "GOGC", config.LimitVariable, config.ReserveVariable, config.TargetVariable, config.MarkerVariable}

// Overridden returns the names in env that no run inherits.
func Overridden(env []string) (names []string) {
	for _, name := range tuned {
		if environ.Get(env, name) != "" && name != config.MarkerVariable {
			names = append(names, name)
		}
	}
	if modeOf(env) == config.Force {
		names = append(names, config.ModeVariable)
	}
	return names
}

func (p *Program) environ(knobs tune.Knobs) []string {
	env := environ.Without(control.WithoutPermit(p.Env), append(Overridden(p.Env), config.MarkerVariable)...)
	env = append(env, knobs.Pairs()...)
	if knobs == (tune.Knobs{}) {
		// A governor would take the ceiling for memory to spend, and the baseline is Go's defaults.
		env = append(env, config.TargetVariable+"=0")
	}
	if p.NoTrace {
		return env
	}
	// The trace of initialisation shows a Go program that never collects, and a governor that logs nothing.
	debug := strings.TrimPrefix(environ.Get(env, "GODEBUG")+",gctrace=1,inittrace=1", ",")
	return environ.With(env, "GODEBUG", debug)
}

func governorIsOn(env []string) bool {
	mode := modeOf(env)
	return mode != config.Off && mode != config.Observe
}

func modeOf(env []string) config.Mode {
	c, _ := config.FromEnv(environ.Getter(env)) // A bad value is the program's to report.
	return c.Mode
}

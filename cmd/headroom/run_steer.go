package main

import (
	"runtime"

	"github.com/headroom/headroom/cmd/internal/run/control"
	"github.com/headroom/headroom/cmd/internal/run/steer"
	"github.com/headroom/headroom/cmd/internal/run/supervise"
	"github.com/headroom/headroom/internal/config"
)

// steer arranges for the child to be steered, and returns nil if it is to keep the settings that it starts with.
func (f runFlags) steer(request supervise.Request, plan *supervise.Plan, child *supervise.Command, say func(supervise.Note)) *steer.Steerer {
	child.Env = control.WithoutPermit(child.Env) // so that an outer wrapper keeps out too
	var why string
	switch {
	case f.fixed || f.exec:
		return nil
	case request.Config.Mode == config.Observe:
		why = "HEADROOM=observe changes nothing"
	case runtime.GOOS != "linux":
		why = "it works only on Linux"
	case f.build:
		why = "a build's tools have settings of their own"
	case plan.Limit == 0:
		why = "it needs a limit"
	default:
		var permit *control.Permit
		permit, child.Env = control.NewPermit(child.Env)
		options := steer.Options{Config: request.Config.Policy(), Enforced: plan.Cap, Batch: f.batch, Say: say}
		if request.Limit.Set {
			options.Config.Limit = request.Limit
		}
		return steer.Attach(child, permit, options)
	}
	if f.batch {
		plan.Notes.Add(config.LogWarn, "going on without --batch: %s", why)
	}
	return nil
}

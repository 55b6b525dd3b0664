package main

import (
	"cmp"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/headroom/headroom/cmd/cli"
	"github.com/headroom/headroom/cmd/internal/sizing/tune"
	"github.com/headroom/headroom/cmd/internal/sizing/tune/trial"
	"github.com/headroom/headroom/internal/bytesize"
)

const mostRepeats = 100

// tuneSearchFlags say what to look for, and how hard.
type tuneSearchFlags struct {
	by               string
	limits, gogc     []string
	soft             bool
	repeats, confirm int
	stopAfter        float64
	budget           time.Duration
}

func (f *tuneSearchFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.String("max-slowdown", "10%", "the `SHARE` by which a run may be slower than with no limit")
	flags.StringVar(&f.by, "by", "time", "judge by `time` (for a server, p99 latency) or by cpu")
	flags.StringArrayVar(&f.limits, "limits", nil, "run these `SIZES` of container, like 256MiB,512MiB, in place of a search")
	flags.BoolVar(&f.soft, "soft", false, "take --limits as values of GOMEMLIMIT, which a run may pass")
	flags.StringArrayVar(&f.gogc, "gogc", nil, "the `VALUES` of GOGC to try, like 100,off (default 100,400; with --limits, 100)")
	flags.String("ceiling", "", "kill any run at this `SIZE`, the baseline too (default 95% of the free memory)")
	flags.DurationVar(&f.budget, "budget", 0, "the most `TIME` to take in all, like 10m")
	flags.IntVar(&f.repeats, "repeats", 0, "`N` runs of the baseline, of each of --limits, and at most of a close call (default 3)")
	flags.IntVar(&f.confirm, "confirm", 0, "`N` fresh runs of the recommendation (default 5)")
	flags.Float64Var(&f.stopAfter, "stop-after", tune.DefaultOptions().StopAfter, "stop a run at this `MULTIPLE` of the baseline's time")
	// These fail only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("by", cli.Words("time", "cpu"))
	_ = cmd.RegisterFlagCompletionFunc("gogc", cli.Words("50", "100", "200", "400", "off"))
}

func (f *tuneSearchFlags) options(cmd *cobra.Command) (o tune.Options, err error) {
	given := cmd.Flags().Changed
	switch {
	case f.by != "time" && f.by != "cpu":
		return o, usageErrorf("--by: %q is unknown; use time or cpu", f.by)
	case f.soft && !given("limits"):
		return o, usageErrorf("--soft changes the meaning of --limits; give those too")
	case given("budget") && f.budget <= 0:
		return o, usageErrorf("--budget: give a time above zero, like 10m")
	case given("repeats") && (f.repeats < 1 || f.repeats > mostRepeats):
		return o, usageErrorf("--repeats: give a number from 1 to %d", mostRepeats)
	case f.confirm < 0 || f.confirm > mostRepeats:
		return o, usageErrorf("--confirm: give a number from 0 to %d", mostRepeats)
	case !(f.stopAfter > 1 && f.stopAfter <= 1000):
		return o, usageErrorf("--stop-after: give a multiple above 1 and up to 1000, like 3")
	case given("max-p99") && (given("max-slowdown") || f.by == "cpu"):
		return o, usageErrorf("--max-p99 takes the place of --max-slowdown and --by; use one or the other")
	}
	o = tune.DefaultOptions()
	o.ByCPU, o.SoftLimits, o.Budget = f.by == "cpu", f.soft, f.budget
	o.Repeats, o.Confirm, o.StopAfter = f.repeats, f.confirm, f.stopAfter
	if given("confirm") && f.confirm == 0 {
		o.Confirm = tune.NoConfirmation
	}
	if o.MaxP99, _ = cmd.Flags().GetDuration("max-p99"); given("max-p99") && o.MaxP99 <= 0 {
		return o, usageErrorf("--max-p99: give a time above zero, like 50ms")
	}
	if o.MaxSlowdown, err = percentFlag(cmd, "max-slowdown", 10000); err != nil {
		return o, err
	}
	if o.Ceiling, err = positiveSizeFlag(cmd, "ceiling"); err != nil {
		return o, err
	}
	if given("limits") {
		if o.Limits, err = tune.ParseLimits(f.limits); err != nil {
			return o, usageErrorf("--limits: %w", err)
		}
		o.GOGC = o.GOGC[:1]
	}
	if given("gogc") {
		if o.GOGC, err = tune.ParseGOGC(f.gogc); err != nil {
			return o, usageErrorf("--gogc: %w", err)
		}
	}
	return o, nil
}

func fitToMachine(o *tune.Options, machine *trial.Machine) error {
	o.Ceiling, o.FilesAreReclaimed = cmp.Or(o.Ceiling, machine.Ceiling), machine.Enforcer == trial.Kernel
	for _, limit := range o.Limits {
		if limit > cmp.Or(o.Ceiling, math.MaxInt64) {
			return usageErrorf("--limits: %s is more than the %s that a run may take here; leave it out, or raise --ceiling",
				bytesize.Format(limit), bytesize.Format(o.Ceiling))
		}
	}
	return nil
}

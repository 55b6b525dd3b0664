package main

import (
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/headroom/headroom/cmd/internal/sizing/budget"
	"github.com/headroom/headroom/internal/bytesize"
)

// budgetFlags are the flags of the gate for CI, which load and tune share.
type budgetFlags struct {
	maxPeak, maxAlloc, tolerance string
	baseline, save               string
}

func (f *budgetFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.maxPeak, "max-peak", "", "fail if the peak of memory is above this `SIZE`")
	flags.StringVar(&f.maxAlloc, "max-alloc-per-request", "", "fail if the server allocates more than this `SIZE` a request")
	flags.StringVar(&f.baseline, "baseline", "", "fail if a figure has grown since this `FILE` was saved")
	flags.StringVar(&f.tolerance, "tolerance", strconv.Itoa(budget.DefaultTolerance*100)+"%", "the `SHARE` by which a figure may exceed the baseline")
	flags.StringVar(&f.save, "save-baseline", "", "write the figures to this `FILE`, if every check passes")
}

// open checks the flags and reads the baseline. A flag that is given empty, as by an unset variable, is an error.
func (f *budgetFlags) open(cmd *cobra.Command) (*budget.Gate, error) {
	options := budget.Options{Baseline: f.baseline, Save: f.save}
	for name, file := range map[string]string{"baseline": f.baseline, "save-baseline": f.save} {
		if cmd.Flags().Changed(name) && file == "" {
			return nil, usageErrorf("--%s: give a file", name)
		}
	}
	var err error
	if options.MaxPeak, err = positiveSizeFlag(cmd, "max-peak"); err != nil {
		return nil, err
	}
	if options.MaxAllocPerRequest, err = positiveSizeFlag(cmd, "max-alloc-per-request"); err != nil {
		return nil, err
	}
	if options.Tolerance, err = percentFlag(cmd, "tolerance", 1000); err != nil {
		return nil, err
	}
	gate, err := budget.Open(options)
	if err != nil {
		return nil, usageError{err}
	}
	return gate, nil
}

// positiveSizeFlag returns the size in a string flag, or 0 if the flag was not given.
func positiveSizeFlag(cmd *cobra.Command, name string) (int64, error) {
	flag := cmd.Flags().Lookup(name)
	if !flag.Changed {
		return 0, nil
	}
	size, err := bytesize.Parse(flag.Value.String())
	if err != nil {
		return 0, usageErrorf("--%s: %w", name, err)
	}
	if size <= 0 {
		return 0, usageErrorf("--%s: it must be above zero", name)
	}
	return size, nil
}

// percentFlag returns a string flag such as 10% as a share. The sign is required, since 0.5 could be meant either way.
func percentFlag(cmd *cobra.Command, name string, most float64) (float64, error) {
	text := strings.TrimSpace(cmd.Flags().Lookup(name).Value.String())
	number, signed := strings.CutSuffix(text, "%")
	percent, err := strconv.ParseFloat(strings.Replace(strings.TrimSpace(number), ",", ".", 1), 64)
	if err != nil || !signed && percent != 0 || !(percent >= 0 && percent <= most) {
		return 0, usageErrorf("--%s: %q is not a share from 0%% to %g%%; write it as in 10%%", name, text, most)
	}
	return percent / 100, nil
}

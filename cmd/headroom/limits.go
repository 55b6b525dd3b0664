package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/headroom/headroom/cmd/internal/observe/limits"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
	"github.com/headroom/headroom/internal/config"
)

func newLimitsCommand() *cobra.Command {
	var root string
	var asJSON bool
	var pid int
	cmd := &cobra.Command{
		Use:   "limits",
		Short: "Explain the memory limit and what counts against it",
		Long: `Explain the memory limit that binds this process: the file it comes from, what
counts against it, and what the governor would set for a program started here.

With --pid it explains that of another process, and shows the GOMEMLIMIT and
GOGC that are in force in it.`,
		Example: `  headroom limits
  headroom limits --pid 4242
  headroom limits --json
  HEADROOM_LIMIT=80% headroom limits`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			explain := func() (limits.Report, error) { return explainOwnLimit(root) }
			if cmd.Flags().Changed("pid") {
				if pid <= 0 {
					return usageErrorf("--pid: %d is not a process ID", pid)
				}
				if root == "" {
					pid = behindRun(cmd, pid)
				}
				explain = func() (limits.Report, error) { return limits.ExplainProcess(root, pid) }
			}
			report, err := explain()
			switch {
			case err != nil:
				return err
			case asJSON:
				return tty.WriteJSON(cmd.OutOrStdout(), report)
			}
			return report.WriteText(cmd.OutOrStdout())
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().IntVar(&pid, "pid", 0, "explain the limit of the running process with this `PID` (Linux)")
	cmd.Flags().StringVar(&root, "root", "", "read `DIR`/proc and DIR/sys in place of /proc and /sys")
	return cmd
}

func explainOwnLimit(root string) (limits.Report, error) {
	settings, problems := config.FromEnv(os.Getenv)
	if len(problems) > 0 {
		return limits.Report{}, usageError{errors.Join(problems...)}
	}
	report, err := limits.Explain(root, settings, os.Getenv)
	if err != nil && !errors.Is(err, limits.ErrNoLimit) {
		err = usageError{err}
	}
	return report, err
}

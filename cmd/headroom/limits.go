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
	cmd := &cobra.Command{
		Use:   "limits",
		Short: "Explain the memory limit and what counts against it",
		Long: `Explain the memory limit that binds this process: the file it comes from, what
counts against it, and what the governor would set for a program started here.`,
		Example: `  headroom limits
  headroom limits --json
  HEADROOM_LIMIT=80% headroom limits`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			settings, problems := config.FromEnv(os.Getenv)
			if len(problems) > 0 {
				return usageError{errors.Join(problems...)}
			}
			report, err := limits.Explain(root, settings, os.Getenv)
			switch {
			case errors.Is(err, limits.ErrNoLimit):
				return err
			case err != nil:
				return usageError{err}
			case asJSON:
				return tty.WriteJSON(cmd.OutOrStdout(), report)
			}
			return report.WriteText(cmd.OutOrStdout())
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().StringVar(&root, "root", "", "read `DIR`/proc and DIR/sys in place of /proc and /sys")
	return cmd
}

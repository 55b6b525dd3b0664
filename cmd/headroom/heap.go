package main

import (
	"strconv"

	"github.com/spf13/cobra"

	"github.com/headroom/headroom/cmd/internal/inspect"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
)

func newHeapCommand() *cobra.Command {
	var options inspect.Options
	cmd := &cobra.Command{
		Use:     "heap PID",
		Short:   "Show what holds the memory of a running Go process",
		Example: "  headroom heap --json 1234",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			pid, err := strconv.Atoi(args[0])
			if err != nil || pid <= 0 {
				return usageErrorf("%q is not a PID", args[0])
			}
			process, err := inspect.Open(pid)
			if err != nil {
				return err
			}
			defer process.Close()
			report, err := process.Heap(cmd.Context(), options)
			if err != nil {
				return err
			}
			return tty.WriteJSON(cmd.OutOrStdout(), report)
		},
	}
	cmd.Flags().Bool("json", false, "print JSON")
	cmd.Flags().BoolVar(&options.Stop, "stop", false, "pause the program, for an exact answer")
	return cmd
}

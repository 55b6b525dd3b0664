package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/headroom/headroom/cmd/internal/demo"
)

func newDemoCommand() *cobra.Command {
	var subject bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "See a kill, the verdict, and the same program saved",
		Long: `Demo runs a small search server under a limit of 128 MiB until it is killed,
has the doctor read its recording, and runs it again with the governor.

It takes about 10 seconds and 200 MiB, needs no privileges, and leaves nothing
behind. The kernel holds the limit where a cgroup is delegated to you, and a
watchdog does elsewhere.`,
		Example: "  headroom demo",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if subject {
				return demo.Subject(cmd.OutOrStdout())
			}
			self, err := os.Executable()
			if err != nil {
				return fmt.Errorf("the demo runs this program again, and cannot find it: %w", err)
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
			defer stop()
			err = demo.Demo{Command: []string{self, "demo", "--subject"}, Out: os.Stdout}.Run(ctx)
			if ctx.Err() != nil || errors.Is(err, syscall.EPIPE) {
				return exitStatus(exitFailed)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&subject, "subject", false, "be the program that the demo runs")
	_ = cmd.Flags().MarkHidden("subject") // It fails only for a flag that does not exist.
	return cmd
}

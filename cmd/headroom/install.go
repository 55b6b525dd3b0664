package main

import (
	"fmt"
	"path/filepath"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/headroom/headroom/cmd/internal/run/install"
)

func newInstallCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "install DIR",
		Short: "Copy this program into a folder, for another container to run",
		Long: `Install copies this program to DIR/headroom, where any user can run it. In an
init container it puts "headroom run" within reach of an image that you cannot
rebuild, and needs no shell or cp.

DIR must exist. The copy appears whole or not at all, and can replace one that
is running. If the same program is there already, nothing is written.`,
		Example: `  headroom install /headroom/bin         # in an init container, into a shared volume
  /headroom/bin/headroom run -- /app     # in the program's own container`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" {
				return usageErrorf("give one folder to install into, such as /headroom/bin")
			}
			return nil
		},
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(cmd *cobra.Command, args []string) error {
			self, err := install.Self()
			if err != nil {
				return fmt.Errorf("cannot find this program's file: %w", err)
			}
			target := filepath.Join(args[0], "headroom")
			if runtime.GOOS == "windows" {
				target += ".exe"
			}
			copied, err := install.Copy(self, target)
			if err != nil {
				return err
			}
			if copied {
				fmt.Fprintln(cmd.OutOrStdout(), "installed", target)
			} else {
				fmt.Fprintln(cmd.OutOrStdout(), target, "is up to date")
			}
			for _, warning := range install.Warnings(target) {
				fmt.Fprintln(cmd.ErrOrStderr(), "headroom: warning:", warning)
			}
			return nil
		},
	}
}

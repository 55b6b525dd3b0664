// Command headroom-share is a file-sharing server that keeps its files in one SQLite database, and moves gigabytes in a
// few dozen MiB of memory. It answers PicoShare's routes and reads its variables.
//
// The exit status is 0 for done, 1 for failed and 2 for a wrong call.
package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	_ "github.com/headroom/headroom/auto"
	"github.com/headroom/headroom/cmd/cli"
)

func main() {
	os.Exit(execute(os.Args[1:]))
}

// A usageError is a wrong call: a bad flag, argument or variable.
type usageError struct{ error }

func usageErrorf(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func newRootCommand() *cobra.Command {
	root := newServeCommand("headroom-share")
	root.Short = "Share files from one SQLite database, in little memory"
	root.Example = `  PS_SHARED_SECRET='a long phrase' headroom-share --db data/store.db
  headroom-share import --db data/share.db data/store.db
  headroom-share backup --db data/share.db /backup/share-monday.db`
	root.Version = cli.Version()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.AddCommand(newServeCommand("serve"), newImportCommand(), newBackupCommand())
	cli.AddCompletions(root)
	return root
}

func execute(args []string) (status int) {
	root := newRootCommand()
	root.SetArgs(withTwoDashes(root, args))
	// Cobra's own errors have no type, but all come before this hook runs.
	accepted := false
	root.PersistentPreRun = func(*cobra.Command, []string) { accepted = true }

	cmd, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, "headroom-share:", err)
	if _, wrong := errors.AsType[usageError](err); accepted && !wrong {
		return 1
	}
	fmt.Fprintf(os.Stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
	return 2
}

// withTwoDashes accepts a flag with one dash, as PicoShare does.
func withTwoDashes(root *cobra.Command, args []string) []string {
	root.InitDefaultHelpFlag()
	root.InitDefaultVersionFlag()
	args = slices.Clone(args)
	for i, arg := range args {
		if arg == "--" {
			break
		}
		if name, _, _ := strings.Cut(arg, "="); strings.HasPrefix(name, "-") && root.Flags().Lookup(name[1:]) != nil {
			args[i] = "-" + arg
		}
	}
	return args
}

// Command headroom keeps a Go program inside its memory limit.
//
// Results go to standard output and progress to standard error. The exit
// status is 0 for done, 1 for failed and 2 for a wrong call; "headroom run"
// returns its child's.
package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/headroom/headroom/cmd/cli"
	"github.com/headroom/headroom/cmd/internal/observe/record"
)

const (
	exitDone      = 0
	exitFailed    = 1
	exitWrongCall = 2
)

func main() {
	record.ExitIfTrial()
	root := newRootCommand()
	root.SetErr(progressStream())
	os.Exit(execute(root))
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "headroom",
		Short: "Keep a Go program inside its memory limit",
		Example: `  headroom demo
  headroom run --limit 512MiB -- ./server
  kubectl logs --previous api-0 | headroom doctor -`,
		Version:       cli.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		newAdviseCommand(),
		newDemoCommand(),
		newDoctorCommand(),
		newHeapCommand(),
		newInstallCommand(),
		newLimitsCommand(),
		newLoadCommand(),
		newRecordCommand(),
		newRunCommand(),
		newTuneCommand(),
		newWatchCommand(),
	)
	addHelpCommand(root)
	cli.AddCompletions(root)
	// Left to the terminal, a flag's text would break in mid-word.
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages ", ".FlagUsagesWrapped 80 "))
	return root
}

// addHelpCommand adds Cobra's, which by itself exits 0 for a command that does not exist.
func addHelpCommand(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Example = "  headroom help run"
	help.Args = func(_ *cobra.Command, args []string) error {
		_, _, err := root.Find(args)
		return err
	}
}

// A usageError is a wrong call: a bad flag, argument or variable.
// A subcommand returns one to exit 2 with a hint.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usageErrorf(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

// An exitStatus ends the program with that status, and prints nothing.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// execute runs the command that the arguments name and returns its exit status.
func execute(root *cobra.Command) int {
	// Cobra's own errors have no type, but all come before this hook runs.
	accepted := false
	root.PersistentPreRun = func(*cobra.Command, []string) { accepted = true }

	cmd, err := root.ExecuteC()
	if err == nil {
		return exitDone
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	fmt.Fprintf(root.ErrOrStderr(), "headroom: %v\n", err)
	if _, wrong := errors.AsType[usageError](err); wrong || !accepted {
		fmt.Fprintf(root.ErrOrStderr(), "Run '%s --help' for usage.\n", cmd.CommandPath())
		return exitWrongCall
	}
	return exitFailed
}

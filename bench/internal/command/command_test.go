package command_test

import (
	"context"
	"errors"
	"flag"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/headroom/headroom/bench/internal/command"
)

const childVariable = "COMMAND_TEST_CHILD"

func TestMain(m *testing.M) {
	if os.Getenv(childVariable) == "" {
		os.Exit(m.Run())
	}
	command.Run("child", func(args []string, help io.Writer) (miss bool, err error) {
		flags := flag.NewFlagSet("child", flag.ContinueOnError)
		flags.BoolVar(&miss, "miss", false, "fail on purpose")
		err = command.Parse(flags, args, help)
		return miss, err
	}, func(_ context.Context, miss bool) error {
		if miss {
			return errors.New("a target was missed")
		}
		return nil
	})
	os.Exit(0)
}

func TestTheExitStatusTellsAFailureFromAWrongCall(t *testing.T) {
	t.Setenv(childVariable, "1")
	for args, want := range map[string]struct {
		status int
		says   string
	}{
		"":      {0, ""},
		"-help": {0, "fail on purpose"},
		"-miss": {1, "child: a target was missed"},
		"-hit":  {2, "child: flag provided but not defined: -hit"},
		"miss":  {2, `child: unexpected "miss"; it takes only flags: -miss`},
	} {
		cmd := exec.Command(os.Args[0], strings.Fields(args)...)
		out, err := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != want.status || !strings.Contains(string(out), want.says) {
			t.Errorf("%q: %v: %s", args, err, out)
		}
	}
}

package main

import (
	"errors"
	"flag"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"

	"github.com/headroom/headroom/cmd/cli"
	"github.com/headroom/headroom/cmd/cli/clitest"
)

var update = flag.Bool("update", false, "rewrite the expected output in the scripts")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"headroom": main,
	})
}

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	if err := clitest.CheckExamples(newRootCommand); err != nil {
		t.Error(err)
	}
}

// A line that calls the program may be longer, since it is there to be copied.
func TestHelpFitsEightyColumns(t *testing.T) {
	cli.Walk(newRootCommand(), func(cmd *cobra.Command) {
		if strings.HasPrefix(cmd.CommandPath(), "headroom completion ") {
			return // Cobra's own text
		}
		for line := range strings.SplitSeq(cmd.Long+"\n"+cmd.UsageString(), "\n") {
			if len(line) > 80 && !strings.HasPrefix(line, "  headroom ") {
				t.Errorf("%s: %s", cmd.CommandPath(), line)
			}
		}
	})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		UpdateScripts:       *update,
		RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits,
		},
	})
}

// exits is exec with an exact status: "exits 2 headroom --wrong".
func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits STATUS PROGRAM [ARG...]")
	}
	want, err := strconv.Atoi(args[0])
	ts.Check(err)

	got := 0
	err = ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if got != want {
		ts.Fatalf("exit status %d, want %d", got, want)
	}
}

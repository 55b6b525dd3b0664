package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/headroom/headroom/cmd/cli/clitest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"headroom-share": main})
}

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	if err := clitest.CheckExamples(newRootCommand); err != nil {
		t.Error(err)
	}
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata/script", RequireExplicitExec: true})
}

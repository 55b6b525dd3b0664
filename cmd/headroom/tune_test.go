package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/headroom/headroom/internal/testenv"
)

const tuneSubject = "./testdata/tune/subject"

func TestTuneScripts(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the scripts expect limits to be enforced, as only Linux does")
	}
	bin := t.TempDir()
	testenv.NeedGo(t)
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", bin, tuneSubject).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/tune",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", bin+string(filepath.ListSeparator)+env.Getenv("PATH"))
			// An address of its own keeps a server from meeting another test's.
			env.Setenv("ADDR", fmt.Sprintf("127.%d.%d.%d:%d", 1+rand.N(250), rand.N(250), 1+rand.N(250), 20000+rand.N(10000)))
			// The race detector's pause at exit would be most of the time.
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "awaitline": awaitLine},
	})
}

// awaitLine waits until a file holds a whole line.
func awaitLine(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if text, _ := os.ReadFile(ts.MkAbs(args[0])); strings.HasSuffix(string(text), "\n") {
			return
		}
	}
	ts.Fatalf("%s was never written", args[0])
}

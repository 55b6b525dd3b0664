//go:build amd64 || arm64

package inspect_test

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/headroom/headroom/cmd/internal/inspect"
	"github.com/headroom/headroom/internal/testenv"
)

const secret = "hunter2-planted-secret"

// A build is one way to build testdata/planted.
type build struct {
	goCommand string
	env       []string
	flags     []string
}

func (b build) make(t testing.TB) string {
	t.Helper()
	testenv.NeedGo(t)
	binary := filepath.Join(t.TempDir(), "planted")
	if b.goCommand == "" {
		b.goCommand = "go"
	}
	cmd := exec.Command(b.goCommand, append([]string{"build", "-buildvcs=false", "-o", binary}, b.flags...)...)
	cmd.Dir, cmd.Env = "testdata/planted", append(append(os.Environ(), "GOWORK=off", "GOFLAGS=", "GOROOT="), b.env...)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return binary
}

// A planted is a running testdata/planted, with what it says of itself.
type planted struct {
	Sizes                  map[string]int64
	Stats                  runtime.MemStats
	Goroutines, Processors int
	ProfileRate            uint64

	*inspect.Process `json:"-"`
	cmd              *exec.Cmd
	input            io.Writer
	answers          *json.Decoder
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func start(t testing.TB, binary string, env ...string) *planted {
	t.Helper()
	return launch(t, exec.Command(binary), inspect.Open, env...)
}

func launch(t testing.TB, cmd *exec.Cmd, open func(pid int) (*inspect.Process, error), env ...string) *planted {
	t.Helper()
	p := &planted{cmd: cmd}
	p.cmd.Env, p.cmd.Stderr = append(env, "PLANTED_SECRET="+secret), os.Stderr
	p.input, p.answers = must(p.cmd.StdinPipe())(t), json.NewDecoder(must(p.cmd.StdoutPipe())(t))
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.kill)
	if err := p.answers.Decode(p); err != nil {
		t.Fatal(err)
	}
	p.Process = must(open(p.cmd.Process.Pid))(t)
	t.Cleanup(func() { p.Close() })
	return p
}

func (p *planted) kill() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}

func (p *planted) ask(t testing.TB, question string, answer any) {
	t.Helper()
	must(fmt.Fprintln(p.input, question))(t)
	if err := p.answers.Decode(answer); err != nil {
		t.Fatal(err)
	}
}

// lineOf returns the line that adds to a holder, or 0.
func lineOf(t testing.TB, name string) int {
	for _, file := range []string{"plants.go", "twins.go"} {
		if before, _, found := strings.Cut(string(must(os.ReadFile("testdata/planted/"+file))(t)), "// adds: "+name+"\n"); found {
			return 1 + strings.Count(before, "\n")
		}
	}
	return 0
}

//go:build amd64 || arm64

package control_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/cmd/internal/inspect"
	"github.com/headroom/headroom/cmd/internal/run/control"
	"github.com/headroom/headroom/internal/config"
	"github.com/headroom/headroom/internal/testenv"
)

const untouched = "94371840 100 0"

var planted = []string{"GOMEMLIMIT=90MiB", config.MarkerVariable + "=90MiB"}

type subject struct {
	pid int
	in  io.Writer
	out *bufio.Scanner
}

func stripped(t *testing.T, pkg string) string {
	testenv.NeedGo(t)
	path, err := testenv.Program{Package: pkg, LDFlags: "-s -w"}.Build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// start runs a command, or else the subject, and waits for its first line.
func start(t *testing.T, env []string, args ...string) *subject {
	t.Helper()
	if args == nil {
		args = []string{stripped(t, "./testdata/subject")}
	}
	cmd := exec.Command(args[0], args[1:]...)
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	cmd.Env, cmd.Stderr = env, cmd.Stdout
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { cmd.Process.Kill(); cmd.Wait() })
	s := &subject{cmd.Process.Pid, in, bufio.NewScanner(out)}
	s.out.Scan()
	return s
}

func (s *subject) ask(line string) string {
	fmt.Fprintln(s.in, line)
	s.out.Scan()
	return s.out.Text()
}

func (s *subject) expect(t *testing.T, want string) {
	t.Helper()
	if got := s.ask("tell"); got != want {
		t.Errorf("its settings are %q, want %q", got, want)
	}
}

func open(t *testing.T, permit *control.Permit, s *subject) *control.Program {
	t.Helper()
	program, err := permit.Open(s.pid)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { program.Close() })
	return program
}

func TestTheRuntimeSeesEachWord(t *testing.T) {
	builds := map[string]string{"this Go": stripped(t, "./testdata/subject")}
	const oldest = "/usr/lib/go-1.19"
	if _, err := os.Stat(oldest); err == nil {
		builds["Go 1.19"] = filepath.Join(t.TempDir(), "subject")
		build := exec.Command(oldest+"/bin/go", "build", "-ldflags=-s -w", "-o", builds["Go 1.19"], "testdata/subject/main.go")
		build.Env = append(os.Environ(), "GOROOT="+oldest, "GO111MODULE=off", "GOWORK=off", "GOFLAGS=", "CGO_ENABLED=0")
		if out, err := build.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	for name, path := range builds {
		t.Run(name, func(t *testing.T) {
			permit, env := control.NewPermit(planted)
			s := start(t, env, path)
			program := open(t, permit, s)
			if err := errors.Join(program.Set(control.MemoryLimit, 50<<20), program.Set(control.GCPercent, 300),
				program.StopWorld(), program.Set(control.MemProfileRate, 4096)); err != nil {
				t.Fatal(err)
			}
			open(t, permit, s) // what was written does not hide the runtime
			s.ask("collect")
			s.expect(t, "52428800 300 4096")
			if figures, err := program.Figures(); err != nil || figures.Times.Collector <= 0 {
				t.Errorf("no cost of the collection in %+v, %v", figures, err)
			}
			program.Restore()
			s.expect(t, untouched)
		})
	}
}

// Without the wait for a gap, such runs end in "checkdead: runnable g".
func TestSwitchingAtAnyMomentNeverDeadlocks(t *testing.T) {
	permit, env := control.NewPermit(planted)
	s := start(t, env)
	program := open(t, permit, s)
	answer := make(chan string, 1)
	go func() { answer <- s.ask("churn 3000") }()
	refused, random := 0, rand.New(rand.NewPCG(1, 2))
	dally := func() { time.Sleep(time.Duration(random.Int64N(int64(4 * time.Millisecond)))) }
	for ; len(answer) == 0; dally() {
		if errors.Is(program.StopWorld(), control.ErrCollecting) {
			refused++
		}
		dally()
		program.Set(control.StopTheWorld, 0)
	}
	if got := <-answer; got != untouched || refused == 0 {
		t.Errorf("it answered %q, and %d switches had to wait", got, refused)
	}
}

// The pacer's trace has the number of dedicated workers, which is that of the processors only under gcstoptheworld.
func TestStopTheWorldIsObeyed(t *testing.T) {
	permit, env := control.NewPermit([]string{"GODEBUG=gcpacertrace=1", "GOMAXPROCS=4"})
	s := start(t, env)
	program := open(t, permit, s)
	undo := func() error { return program.Set(control.StopTheWorld, 0) }
	for i, c := range []struct {
		write func() error
		want  string
	}{{program.StopWorld, "workers=4+"}, {undo, "workers=1+"}, {program.MarkOnAll, "workers=4+"}} {
		if err := c.write(); err != nil {
			t.Fatal(err)
		}
		line := s.ask("collect")
		for !strings.Contains(line, "workers=") && s.out.Scan() {
			line = s.out.Text()
		}
		if !strings.Contains(line, c.want) {
			t.Errorf("after write %d: %q, want %s", i, line, c.want)
		}
	}
}

func TestAForeignValueEndsWritingForGood(t *testing.T) {
	permit, env := control.NewPermit(planted)
	s := start(t, env)
	program := open(t, permit, s)
	for _, theirs := range []string{"70000000", "94371840"} { // the second is ours again
		s.ask("limit " + theirs)
		if err := program.Set(control.MemoryLimit, 50<<20); !errors.Is(err, control.ErrForeign) {
			t.Errorf("got %v", err)
		}
		program.Restore()
		s.expect(t, theirs+" 100 0")
	}
}

func TestTheUsersSettingsAreNeverWritten(t *testing.T) {
	for word, setting := range map[control.Word]string{
		control.MemoryLimit: "GOMEMLIMIT=90MiB", control.GCPercent: "GOGC=100",
		control.StopTheWorld: "GODEBUG=madvdontneed=1,gcstoptheworld=0", control.MemProfileRate: "GODEBUG=memprofilerate=0",
	} {
		permit, env := control.NewPermit([]string{setting})
		program := open(t, permit, start(t, env))
		for _, other := range []control.Word{control.GCPercent, control.StopTheWorld, control.MemProfileRate, word} {
			if program.Owns(other) != (other != word) {
				t.Errorf("under %s, owning %v is %v", setting, other, program.Owns(other))
			}
		}
	}
}

func TestAProgramWithTheLibraryKeepsItsSettings(t *testing.T) {
	permit, env := control.NewPermit(planted)
	program := open(t, permit, start(t, env, stripped(t, "./testdata/governed")))
	if program.Owns(control.MemoryLimit) || program.Owns(control.GCPercent) || !program.Owns(control.StopTheWorld) {
		t.Error("only stopping the world should be ours")
	}
}

func TestValuesThatTheRuntimeWouldNotTakeAreRefused(t *testing.T) {
	permit, env := control.NewPermit(planted)
	s := start(t, env)
	program := open(t, permit, s)
	for word, value := range map[control.Word]int64{control.MemoryLimit: -1, control.GCPercent: -1, control.StopTheWorld: 1, control.MemProfileRate: -1} {
		if program.Set(word, value) == nil {
			t.Errorf("%v took %d", word, value)
		}
	}
	s.expect(t, untouched)
}

func TestOnlyDescendantsWithThePermitAreOpened(t *testing.T) {
	permit, env := control.NewPermit(planted)
	_, inner := control.NewPermit(env)
	for name, pid := range map[string]int{
		"itself":             os.Getpid(),
		"its parent":         os.Getppid(),
		"no permit":          start(t, control.WithoutPermit(env)).pid,
		"an inner wrapper's": start(t, inner).pid,
		"off":                start(t, append(env[:len(env):len(env)], "HEADROOM=off")).pid,
		"observe":            start(t, append(env[:len(env):len(env)], "HEADROOM=observe")).pid,
	} {
		if _, err := permit.Open(pid); !errors.Is(err, control.ErrNotOurs) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAForkIsNotOpened(t *testing.T) {
	permit, env := control.NewPermit(planted)
	pid, _ := strconv.Atoi(start(t, env).ask("fork"))
	if _, err := permit.Open(pid); !errors.Is(err, control.ErrForked) {
		t.Errorf("got %v", err)
	}
}

func TestAnExecEndsAProgramAndTheFinderOpensTheNext(t *testing.T) {
	permit, env := control.NewPermit(planted)
	path := stripped(t, "./testdata/subject")
	finder := control.NewFinder(permit)
	defer finder.Close()
	finder.Refused = func(name string, err error) { t.Errorf("%s: %v", name, err) }
	s := start(t, env, "/bin/sh", "-c", `echo script; read line; exec "$0"`, path)
	for range 5 {
		if programs, _ := finder.Update(); len(programs) > 0 {
			t.Fatal("a shell is taken for Go")
		}
	}
	s.ask("go on")
	first, _ := finder.Update()
	if len(first) != 1 || first[0].PID != s.pid {
		t.Fatalf("found %v", first)
	}
	s.ask("exec") // the same executable at the same addresses, with the same value in the word
	if err := first[0].Set(control.MemoryLimit, 50<<20); !errors.Is(err, inspect.ErrExited) {
		t.Errorf("got %v", err)
	}
	s.expect(t, untouched)
	second, _ := finder.Update()
	if len(second) != 1 || second[0] == first[0] || second[0].Set(control.MemoryLimit, 50<<20) != nil {
		t.Fatalf("found %v", second)
	}
	s.expect(t, "52428800 100 0")
}

package main

import (
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/headroom/headroom/internal/testenv"
)

// lastSignal is delivered after every other that a test sends.
const lastSignal = syscall.Signal(40)

// knowsSenders is true where the wrapper can tell who sent a signal.
const knowsSenders = runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64"

func runPuppet(t *testing.T, steps ...string) []string {
	return append([]string{"headroom", "run", testenv.MustBuild(t, puppetPackage)}, steps...)
}

// awaitRelay returns once the wrapper is past starting its child, and has dealt with the signals before.
func (s *runSession) awaitRelay() {
	s.t.Helper()
	for range 2 {
		s.signal(lastSignal)
		s.expectSignal(lastSignal)
	}
}

func TestRunForwardsSignals(t *testing.T) {
	s := startOnPipes(t, runPuppet(t, "signals", "say=ready", "read")...)
	s.expect("ready")
	s.awaitRelay()
	signals := []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGABRT, syscall.SIGUSR1,
		syscall.SIGUSR2, syscall.SIGALRM, syscall.SIGTERM, syscall.SIGWINCH}
	if knowsSenders {
		signals = append(signals, syscall.SIGPIPE)
	}
	for _, sig := range signals {
		s.signal(sig)
		s.expectSignal(sig)
	}
	s.send("\n")
	if status := s.wait(); status != 0 {
		t.Errorf("status %#x", status)
	}
}

func TestRunDeliversASignalForItsGroupOnce(t *testing.T) {
	s := startOnPipes(t, runPuppet(t, "signals", "say=ready", "read")...)
	s.expect("ready")
	s.signal(syscall.SIGUSR1)
	s.expectSignal(syscall.SIGUSR1)
	for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP} {
		// Stopped, the wrapper cannot send a copy so soon that the kernel merges the two.
		s.signal(syscall.SIGSTOP)
		s.awaitState(s.cmd.Process.Pid, "T")
		s.must(syscall.Kill(-s.cmd.Process.Pid, sig))
		s.expectSignal(sig)
		s.signal(syscall.SIGCONT)
		s.awaitRelay()
		if n := strings.Count(s.transcript(), fmt.Sprintf("got %d.", sig)); n != 1 {
			t.Errorf("%v arrived %d times", sig, n)
		}
		s.signal(sig) // the next, for the wrapper alone, is not taken for the same
		s.expectSignal(sig)
	}
}

func TestRunForwardsAnIgnoredSignalToAChildThatAsksForIt(t *testing.T) {
	s := startOnPipes(t, "sh", "-c", `trap "" HUP; exec headroom run "$PUPPET" signals say=ready read`)
	s.expect("ready")
	s.awaitRelay()
	s.signal(syscall.SIGHUP)
	s.expectSignal(syscall.SIGHUP)
}

func TestRunDiesAsItsChildDid(t *testing.T) {
	for _, sig := range []syscall.Signal{syscall.SIGQUIT, syscall.SIGKILL, syscall.SIGSEGV, syscall.SIGUSR1, syscall.SIGPIPE, syscall.SIGTERM} {
		s := startOnPipes(t, "headroom", "run", "sh", "-c", fmt.Sprintf("ulimit -c 0; kill -%d $$", sig))
		if status := s.wait(); status.Signal() != sig || status.CoreDump() {
			t.Errorf("%v: status %#x", sig, status)
		}
		s.expect(fmt.Sprintf("ended by signal %d ", sig))
	}
}

func TestRunTakesItsChildAlongWhenKilled(t *testing.T) {
	s := startOnPipes(t, runPuppet(t, "pid", "sleep")...)
	child := s.expectPID()
	s.signal(syscall.SIGKILL)
	s.awaitState(child, "ZX")
}

func TestRunOutlastsAStopOfTheChildAlone(t *testing.T) {
	s := startOnPipes(t, runPuppet(t, "signals", "pid", "read")...)
	child := s.expectPID()
	s.must(syscall.Kill(child, syscall.SIGSTOP))
	s.awaitState(child, "T")
	time.Sleep(200 * time.Millisecond) // Gives a wrapper that would stop too the time to do so.
	s.must(syscall.Kill(child, syscall.SIGCONT))
	s.send("\n")
	if status := s.wait(); status != 0 {
		t.Errorf("status %#x", status)
	}
}

func TestRunKeepsTheStatusWhenStderrIsClosed(t *testing.T) {
	for want, args := range map[int][]string{0: {"true"}, 7: {"sh", "-c", "exit 7"}, 127: {"./absent"}} {
		closed, stderr := newPipe(t)
		closed.Close()
		// The user's GOGC makes it write before the child starts, too.
		cmd := exec.Command("env", append([]string{"GOGC=50", "headroom", "run"}, args...)...)
		cmd.Stderr = stderr
		if err := cmd.Run(); cmd.ProcessState.ExitCode() != want {
			t.Errorf("%v: %v, want status %d", args, err, want)
		}
	}
}

func TestRunLetsTheChildCloseItsPipes(t *testing.T) {
	s := newRunSession(t, []string{"headroom", "run", "sh", "-c", "echo out; echo extra >&3; exec >&- 3>&-; read line"})
	stdin, input := newPipe(t)
	output, childOutput := newPipe(t)
	s.cmd.Stdin, s.cmd.Stdout, s.cmd.ExtraFiles = stdin, childOutput, append(s.cmd.ExtraFiles, childOutput)
	s.must(s.cmd.Start())
	childOutput.Close()
	s.follow(input, strings.NewReader(""))

	s.must(output.SetReadDeadline(time.Now().Add(time.Minute)))
	if got, err := io.ReadAll(output); err != nil || string(got) != "out\nextra\n" {
		t.Errorf("read %q, %v", got, err)
	}
}

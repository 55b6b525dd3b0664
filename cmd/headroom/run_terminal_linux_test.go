package main

import (
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
)

const ctrlC, ctrlBackslash, ctrlZ = "\x03", "\x1c", "\x1a"

func TestRunDeliversTheTerminalsSignalsOnce(t *testing.T) {
	s := startOnTerminal(t, runPuppet(t, "signals", "say=ready", "read")...)
	s.expect("ready")
	s.awaitRelay()

	// With the wrapper held back, a second copy could not merge with the first.
	s.signal(syscall.SIGSTOP)
	s.awaitState(s.cmd.Process.Pid, "T")
	s.send(ctrlC)
	s.expectSignal(syscall.SIGINT)
	s.send(ctrlBackslash)
	s.expectSignal(syscall.SIGQUIT)
	s.must(pty.Setsize(s.input, &pty.Winsize{Rows: 30, Cols: 100}))
	s.expectSignal(syscall.SIGWINCH)
	s.signal(syscall.SIGCONT)
	s.awaitRelay()

	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGWINCH} {
		if count := strings.Count(s.transcript(), fmt.Sprintf("got %d.", sig)); count != 1 {
			t.Errorf("%v arrived %d times", sig, count)
		}
	}
}

func TestRunForwardsAnInterruptThatIsNotTheTerminals(t *testing.T) {
	if !knowsSenders {
		t.Skip("the sender is guessed on this processor")
	}
	s := startOnTerminal(t, runPuppet(t, "signals", "say=ready", "read")...)
	s.expect("ready")
	s.awaitRelay()
	s.signal(syscall.SIGINT)
	s.expectSignal(syscall.SIGINT)
}

func startInteractiveShell(t *testing.T) *runSession {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("needs bash")
	}
	s := startOnTerminal(t, "bash", "--norc", "--noediting", "-i")
	s.expect("prompt> ")
	return s
}

func TestRunStopsAndContinuesAsAJob(t *testing.T) {
	s := startInteractiveShell(t)
	s.send("headroom run $PUPPET pid read read read\n")
	child := s.expectPID()
	for _, word := range []string{"first", "second"} {
		s.send(ctrlZ)
		s.expect(`Stopped (?s:.*)prompt> `)
		s.awaitState(child, "T")
		s.send("fg\n")
		s.awaitState(child, "RS")
		s.send(word + "\n")
		s.expect("read " + word)
	}
	s.send(ctrlC)
	s.expect(`ended by signal 2 (?s:.*)prompt> `)
	s.send("echo status $?\n")
	s.expect("status 130")
}

func TestRunStopsWhenItsChildReadsInTheBackground(t *testing.T) {
	s := startInteractiveShell(t)
	// A stop that lands between the witness's vfork and its exec keeps the shell from hearing of ours until the job is continued.
	s.send("headroom run sh -c 'sleep 0.5; exec $0 pid read' $PUPPET & echo wrapper $!.\n")
	var wrapper int
	_, err := fmt.Sscan(s.expect(`wrapper (\d+)\.`), &wrapper)
	s.must(err)
	s.awaitState(wrapper, "T")
	s.send("wait; fg\n")
	s.awaitState(wrapper, "RS")
	s.send("word\n")
	s.expect("read word")
	s.expect("headroom: peak")
}

func TestRunStopsWhenItsChildSuspendsItself(t *testing.T) {
	s := startInteractiveShell(t)
	s.send("headroom run sh -c 'kill -TSTP $$; exit 7'\n")
	s.expect(`Stopped (?s:.*)prompt> `)
	s.send("fg; echo status $?\n")
	s.expect("status 7")
}

func TestRunLeavesTheTerminalToTheRestOfAPipeline(t *testing.T) {
	s := startInteractiveShell(t)
	s.send("headroom run -q $PUPPET pid sleep | (head -n 1; $PUPPET read </dev/tty)\n")
	s.expectPID()
	s.send("word\n")
	s.expect("read word")
	s.send(ctrlC)
	s.expect("prompt> ")
}

package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/headroom/headroom/internal/testenv"
)

const puppetPackage = "../../cmd/internal/run/supervise/testdata/puppet"

// A runSession is a process in a session of its own, with which a test converses.
type runSession struct {
	t     *testing.T
	cmd   *exec.Cmd
	input *os.File

	mu      sync.Mutex
	output  []byte
	matched int
}

func newRunSession(t *testing.T, args []string) *runSession {
	// Under nohup or "&", the tests' children would inherit these as ignored.
	for _, sig := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(sig) {
			signal.Notify(make(chan os.Signal, 1), sig)
		}
	}
	s := &runSession{t: t, cmd: exec.Command(args[0], args[1:]...)}
	s.cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "PUPPET=" + testenv.MustBuild(t, puppetPackage), "PS1=prompt> ", "TERM=dumb", "HISTFILE="}
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return s
}

// startOnPipes starts a command with no terminal.
func startOnPipes(t *testing.T, args ...string) *runSession {
	s := newRunSession(t, args)
	stdin, input := newPipe(t)
	output, stdout := newPipe(t)
	s.cmd.Stdin, s.cmd.Stdout, s.cmd.Stderr = stdin, stdout, stdout
	s.must(s.cmd.Start())
	stdin.Close()
	stdout.Close()
	s.follow(input, output)
	return s
}

// startOnTerminal starts a command in the foreground of a new terminal.
func startOnTerminal(t *testing.T, args ...string) *runSession {
	s := newRunSession(t, args)
	terminal, err := pty.Start(s.cmd)
	s.must(err)
	s.follow(terminal, terminal)
	return s
}

func newPipe(t *testing.T) (r, w *os.File) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		r.Close()
		w.Close()
	})
	return r, w
}

func (s *runSession) follow(input *os.File, output io.Reader) {
	s.input = input
	go io.Copy(s, output)
	s.t.Cleanup(func() {
		input.Close()
		if s.cmd.ProcessState == nil {
			_ = syscall.Kill(-s.cmd.Process.Pid, syscall.SIGKILL)
			_ = s.cmd.Wait()
		}
	})
}

func (s *runSession) Write(text []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.output = append(s.output, text...)
	return len(text), nil
}

func (s *runSession) transcript() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return string(s.output)
}

func (s *runSession) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *runSession) send(text string) {
	s.t.Helper()
	_, err := s.input.WriteString(text)
	s.must(err)
}

func (s *runSession) signal(sig syscall.Signal) { s.must(s.cmd.Process.Signal(sig)) }

// await polls until done. Its deadline only keeps a failure from hanging.
func (s *runSession) await(what string, done func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("gave up waiting for %s; the output is:\n%s", what, s.transcript())
		}
	}
}

// expect waits for a match after the last one, and returns its last group.
func (s *runSession) expect(pattern string) (group string) {
	s.t.Helper()
	expression := regexp.MustCompile(pattern)
	s.await(pattern, func() bool {
		rest := s.transcript()[s.matched:]
		at := expression.FindStringSubmatchIndex(rest)
		if at != nil {
			group = rest[at[len(at)-2]:at[len(at)-1]]
			s.matched += at[1]
		}
		return at != nil
	})
	return group
}

func (s *runSession) expectPID() int {
	s.t.Helper()
	pid, err := strconv.Atoi(s.expect(`pid (\d+)\s`))
	s.must(err)
	return pid
}

func (s *runSession) expectSignal(sig syscall.Signal) {
	s.t.Helper()
	s.expect(fmt.Sprintf(`got %d\.`, sig))
}

// awaitState waits for a process to be in one of the states of proc_pid_stat(5), where X also stands for gone.
func (s *runSession) awaitState(pid int, states string) {
	s.t.Helper()
	s.await(fmt.Sprintf("process %d to be in state %s", pid, states), func() bool {
		state := []byte("X")
		if stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)); err == nil {
			state = bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])[0]
		}
		return bytes.ContainsAny(state, states)
	})
}

func (s *runSession) wait() syscall.WaitStatus {
	s.t.Helper()
	s.awaitState(s.cmd.Process.Pid, "Z")
	_ = s.cmd.Wait() // The status tells.
	return s.cmd.ProcessState.Sys().(syscall.WaitStatus)
}

package doctest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// patience ends a command that hangs. It is no target for speed.
const patience = 3 * time.Minute

func TestCommands(t *testing.T) { runBlocks(t, false) }

func TestRealCommands(t *testing.T) {
	if os.Getenv("HEADROOM_TEST_LIMITS") != "1" {
		t.Skip("needs curl, Prometheus and Litestream, and runs the slow commands: set HEADROOM_TEST_LIMITS=1")
	}
	runBlocks(t, true)
}

// runBlocks runs most at once, since most of their time is spent waiting.
func runBlocks(t *testing.T, real bool) {
	if _, err := exec.LookPath("bash"); err != nil || runtime.GOOS != "linux" {
		t.Skip("needs bash and Linux")
	}
	if os.Getenv("GOWORK") == "off" {
		t.Skip("needs the workspace, as the manual's commands do")
	}
	pages, base := manual(t), baseEnvironment(t)
	run := func(b block) {
		t.Run(strings.ReplaceAll(b.String(), "/", "-"), func(t *testing.T) { runBlock(t, b, base) })
	}
	var together []block
	for _, p := range pages {
		for _, b := range p.blocks {
			switch {
			case b.steps() == nil || real != b.hasRule(func(r *rule) bool { return r.real }):
			case b.hasRule(func(r *rule) bool { return r.alone }):
				run(b)
			default:
				together = append(together, b)
			}
		}
	}
	var running sync.WaitGroup
	for _, b := range together {
		running.Go(func() { run(b) })
	}
	running.Wait()
}

func (b block) hasRule(is func(*rule) bool) bool {
	return slices.ContainsFunc(b.steps(), func(s step) bool {
		r, _ := ruleFor(s.command)
		return r != nil && is(r)
	})
}

func runBlock(t *testing.T, b block, base []string) {
	for try := 1; ; try++ {
		s := newSession(t, b.page, base)
		failed, err := s.runAll(b.steps())
		if err == nil {
			return
		}
		if !failed.timed || try == 3 {
			t.Fatalf("%v: %v", b, err)
		}
		t.Logf("%v: trying again, since a busy machine can fail it: %v", b, err)
	}
}

func (s *session) runAll(steps []step) (failed *rule, err error) {
	for _, step := range steps {
		r, _ := ruleFor(step.command)
		if r == nil {
			s.t.Skip("TestEveryBlockIsAccountedFor tells of the missing rule")
		}
		if err := s.run(step, r); err != nil {
			return r, fmt.Errorf("%s: %w\n%s", step.command, err, s.output[max(len(s.output)-4000, 0):])
		}
	}
	return nil, nil
}

func (s *session) run(step step, r *rule) error {
	if r.needs != nil {
		r.needs(s)
	}
	s.output = ""
	command, err := s.localise(r.rewrite(step.command))
	if err != nil {
		return err
	}
	input, err := s.localise(step.input)
	if err != nil {
		return err
	}
	p := s.start(command, input, r)
	check := func() error {
		s.output = p.text()
		if made, _ := filepath.Glob(filepath.Join(s.dir, r.makes)); made == nil {
			return fmt.Errorf("it did not make %s", r.makes)
		}
		if !matches(r.prints, s.output) {
			return fmt.Errorf("it did not print %#q", r.prints)
		}
		if line := missingLine(step.shown, s.output, r.varies); line != "" {
			return fmt.Errorf("it printed no line like %q", line)
		}
		return nil
	}
	if r.endless {
		p.await(func() bool { return check() == nil })
		signalGroup(p.cmd, syscall.SIGINT) // Ctrl-C
	}
	p.await(func() bool { return false })
	return errors.Join(p.stop(), check())
}

// A process is a shell at work on one command.
type process struct {
	cmd   *exec.Cmd
	ended chan struct{}
	err   error

	mu     sync.Mutex
	output []byte
}

// start hands variables and functions on to the block's next command, as one shell would.
func (s *session) start(command, input string, r *rule) *process {
	const script = `set -aeo pipefail; . "$STATE"; eval "$1"; { export -p; declare -f; } >"$STATE"`
	p := &process{cmd: exec.Command("bash", "-c", script, "bash", command), ended: make(chan struct{})}
	p.cmd.Dir, p.cmd.Env, p.cmd.WaitDelay = s.dir, s.env, 10*time.Second
	if r.inClone {
		p.cmd.Dir = root
	}
	ownGroup(p.cmd)
	var terminal *os.File
	var err error
	if r.terminal {
		terminal, err = startOnTerminal(p.cmd)
	} else {
		p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = strings.NewReader(input), p, p
		err = p.cmd.Start()
	}
	if err != nil {
		s.t.Fatal(err)
	}
	go func() {
		if terminal != nil {
			io.Copy(p, terminal)
			defer terminal.Close()
		}
		p.err = p.cmd.Wait()
		close(p.ended)
	}()
	s.t.Cleanup(func() { p.stop() })
	return p
}

func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.output = append(p.output, data...)
	return len(data), nil
}

func (p *process) text() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return controls.ReplaceAllString(string(p.output), "")
}

// await returns once done says so, the process has ended, or patience has.
func (p *process) await(done func() bool) {
	for giveUp := time.After(patience); !done(); {
		select {
		case <-p.ended:
			return
		case <-giveUp:
			return
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func (p *process) stop() error {
	select {
	case <-p.ended:
		return p.err
	default:
		signalGroup(p.cmd, syscall.SIGKILL)
		<-p.ended
		return cmp.Or(p.err, errors.New("it did not end"))
	}
}

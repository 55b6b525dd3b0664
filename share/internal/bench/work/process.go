package work

import (
	"bytes"
	"fmt"
	"os/exec"
	"regexp"
	"sync"
	"syscall"
	"time"

	"github.com/headroom/headroom/internal/kernel"
)

const secret = "a secret for the benchmark"

// A process is a child whose output is kept for an error message.
type process struct {
	cmd  *exec.Cmd
	done chan struct{}
	err  error

	mu     sync.Mutex
	output bytes.Buffer
}

func startProcess(env []string, argv ...string) (*process, error) {
	p := &process{cmd: exec.Command(argv[0], argv[1:]...), done: make(chan struct{})}
	p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = env, p, p
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		p.err = p.cmd.Wait()
		close(p.done)
	}()
	return p, nil
}

func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(data)
}

func (p *process) text() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// await returns the first match of pattern in the output.
func (p *process) await(pattern *regexp.Regexp) (string, error) {
	for deadline := time.After(2 * time.Minute); ; {
		if match := pattern.FindString(p.text()); match != "" {
			return match, nil
		}
		select {
		case <-p.done:
			return "", fmt.Errorf("%s ended early: %v\n%s", p.cmd.Path, p.err, p.text())
		case <-deadline:
			p.kill()
		case <-time.After(2 * time.Millisecond):
		}
	}
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have ended already
	<-p.done
}

func (p *process) stop() error {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // likewise
	if <-p.done; p.err != nil {
		return fmt.Errorf("%s: %w\n%s", p.cmd.Path, p.err, p.text())
	}
	return nil
}

// peakRSS is the kernel's own high-water mark, in bytes.
func (p *process) peakRSS() (int64, error) {
	status, err := kernel.System.Proc(p.cmd.Process.Pid).Status()
	if err != nil {
		return 0, p.gone()
	}
	return status.Peak, nil
}

// cpu is the time that all threads have run so far, to the kernel's tick.
func (p *process) cpu() (time.Duration, error) {
	stat, ok := kernel.System.Proc(p.cmd.Process.Pid).Stat()
	if !ok {
		return 0, p.gone()
	}
	return stat.CPU, nil
}

func (p *process) gone() error { return fmt.Errorf("%s has ended\n%s", p.cmd.Path, p.text()) }

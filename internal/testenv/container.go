package testenv

import (
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"sync"
	"time"
)

// A Container is a server that runs until it is told otherwise, for a caller that acts on it meanwhile.
type Container struct {
	id     string
	remove func() error
	done   chan struct{}
}

// Serve starts spec under Docker, and writes both of its outputs to log. Unlike [Backend.Run] it gives the program the
// host's network, so the program should listen on a free port of the loopback address. The caller must Close it.
func Serve(spec Spec, log io.Writer) (*Container, error) {
	if spec.Timeout != 0 || spec.Stdin != "" || len(spec.Resizes) > 0 {
		return nil, errors.New("testenv: Serve takes no Timeout, Stdin or Resizes; use the Container's methods")
	}
	if _, err := Docker(); err != nil {
		return nil, err
	}
	create, err := createCommand(spec)
	if err != nil {
		return nil, err
	}
	create[slices.Index(create, "--network=none")] = "--network=host"
	made, err := startJanitor(create, removeContainer)
	if err != nil {
		return nil, err
	}
	c := &Container{id: made.made, remove: sync.OnceValue(made.cleanUp), done: make(chan struct{})}
	attach := exec.Command("docker", "start", "--attach", c.id)
	attach.Stdout, attach.Stderr = log, log
	leaveProcessGroup(attach) // or it would pass Ctrl-C on, and the program would seem to have ended by itself
	if err := attach.Start(); err != nil {
		return nil, errors.Join(err, c.remove())
	}
	go func() {
		_ = attach.Wait() // the program's own status, which Wait tells better
		close(c.done)
	}()
	return c, nil
}

// Done is closed once the program has ended.
func (c *Container) Done() <-chan struct{} { return c.done }

// PID returns the program's process ID on the host, or 0 if it does not run.
func (c *Container) PID() (pid int, err error) {
	out, err := docker(nil, "container", "inspect", "--format={{.State.Pid}}", c.id)
	if err == nil {
		_, err = fmt.Sscan(string(out), &pid)
	}
	return pid, err
}

// Resize changes the limit. Under what is in use, cgroup v1 refuses it and v2 kills.
func (c *Container) Resize(limit int64) error {
	_, err := docker(nil, append(append([]string{"update"}, memoryFlags(limit)...), c.id)...)
	return err
}

// Kill sends SIGKILL. It fails if the program has ended already.
func (c *Container) Kill() error {
	_, err := docker(nil, "kill", c.id)
	return err
}

// Wait waits for the program to end. The Result holds none of its output.
func (c *Container) Wait() (Result, error) {
	<-c.done
	state, err := inspect(c.id)
	// The client can return just before the daemon has noted the exit.
	for tries := 0; err == nil && state.Status == "running" && tries < 100; tries++ {
		time.Sleep(100 * time.Millisecond)
		state, err = inspect(c.id)
	}
	if err == nil && state.Status != "exited" {
		err = fmt.Errorf("testenv: the container is %s, not exited", state.Status)
	}
	return Result{ExitCode: state.ExitCode, OOMKilled: state.OOMKilled, Wall: state.FinishedAt.Sub(state.StartedAt)}, err
}

// Close ends the program if it still runs, and removes the container. It may be called again.
func (c *Container) Close() error {
	err := c.remove()
	if err == nil {
		<-c.done
	}
	return err
}

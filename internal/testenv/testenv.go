// Package testenv runs programs under real kernel memory limits, for tests and
// benchmarks.
//
// [Docker] gives a container under the host's own kernel, at full speed.
// [QEMU] gives cgroup v2 and a small machine wherever the host has neither; it
// is emulated, so it is good for behaviour and never for timing. Both take a
// [Spec] and return a [Result]. Neither has a C library or a network, so
// programs must be static: see [Build].
//
// Tests reach the back ends through [NeedDocker] and [NeedQEMU]. install.sh,
// beside this file, installs what QEMU needs on Debian.
package testenv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"time"
)

// DiskDir is where [Spec.Disk] puts its writable directory.
const DiskDir = "/data"

// A Backend runs one Spec to its end. The error is for a failure of the rig:
// a program that fails, is killed or times out is told of in the Result.
type Backend interface {
	Run(ctx context.Context, spec Spec) (Result, error)
}

// A Spec says what to run and under which limits. A back end refuses a field
// that it cannot honour.
type Spec struct {
	// Command is the program, by its path inside, and its arguments.
	// Under Docker it is PID 1.
	Command []string
	// Script, in place of Command, is run by busybox's shell with the applets
	// on its PATH. Under QEMU it is root, and cgroup2 is mounted at
	// /sys/fs/cgroup with the memory controller on for the root's children.
	Script string
	// Mounts maps absolute paths inside to files or directories of the host,
	// which the program cannot change. QEMU copies them into its RAM.
	Mounts map[string]string
	// Env holds NAME=value pairs. Nothing is inherited from the host.
	Env []string
	// Stdin is the program's whole standard input.
	Stdin string
	// Tmpfs lists directories whose files live in memory and count as use.
	Tmpfs []string
	// Limit is the cgroup's memory limit in bytes, with no swap. Zero is none.
	Limit int64
	// Timeout ends the run, not counting a boot. Zero is one minute.
	Timeout time.Duration

	// User is a numeric "uid" or "uid:gid". Docker only.
	User string
	// Disk asks for an empty directory on a real disk at DiskDir. Docker only.
	Disk bool
	// Shared is a directory of the host that the program can write to, at the
	// same path inside. A Unix socket there stands in for a network. Docker only.
	Shared string
	// Resizes are made in order while the program runs. Docker only: a Script
	// under QEMU writes memory.max itself.
	Resizes []Resize

	// RAM is the machine's memory in bytes. Zero is 512 MiB. QEMU only.
	RAM int64
}

// A Resize changes the limit when the program asks for it.
type Resize struct {
	// On is the whole line of standard output that triggers the change.
	On string
	// Limit is the new limit in bytes.
	Limit int64
}

// A Result is what became of a run.
type Result struct {
	Stdout, Stderr string
	// ExitCode is 128 plus the signal's number for a program ended by one.
	ExitCode int
	// OOMKilled says that the kernel killed some process for want of memory.
	// If that was a child, ExitCode can still be zero.
	OOMKilled bool
	// TimedOut says that the rig ended the run at Spec.Timeout.
	TimedOut bool
	// Wall is how long the program ran, without the back end's set-up.
	Wall time.Duration
	// ResizeErr is set if a resize was never triggered or was refused, as
	// cgroup v1 refuses a limit under what is in use.
	ResizeErr error
}

// OK reports whether the program succeeded, with no kill and every resize made.
func (r Result) OK() bool {
	return r.ExitCode == 0 && !r.OOMKilled && !r.TimedOut && r.ResizeErr == nil
}

// String describes the run in full, for a failing test's message.
func (r Result) String() string {
	return fmt.Sprintf("exit %d after %v, OOM-killed: %t, timed out: %t, resize error: %v\nstdout:\n%s\nstderr:\n%s",
		r.ExitCode, r.Wall.Round(time.Millisecond), r.OOMKilled, r.TimedOut, r.ResizeErr, r.Stdout, r.Stderr)
}

// killedStatus is a shell's exit status for SIGKILL.
const killedStatus = 128 + 9

func (s Spec) timeout() time.Duration { return cmp.Or(s.Timeout, time.Minute) }

func (s Spec) validate() error {
	if (len(s.Command) == 0) == (s.Script == "") {
		return errors.New("testenv: a Spec needs either a Command or a Script")
	}
	if s.Limit < 0 || s.RAM < 0 || s.Timeout < 0 {
		return errors.New("testenv: Limit, RAM and Timeout cannot be negative")
	}
	for inside := range s.Mounts {
		if !path.IsAbs(inside) {
			return fmt.Errorf("testenv: mount point %q is not absolute", inside)
		}
	}
	return nil
}

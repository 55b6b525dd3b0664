package record

import (
	"context"
	"os"
	"os/exec"
	"time"

	"golang.org/x/sys/unix"
)

const trialArgument = "__try-ptrace"

// mayTrace reports whether seccomp lets this process call ptrace. A filter such as systemd's SystemCallFilter kills the
// caller, and a child dies with its wrapper, so a copy of this program tries it. Call it before the child starts.
func mayTrace() bool {
	if mode, err := unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0); err == nil && mode == 0 {
		return true
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	trial := exec.CommandContext(ctx, "/proc/self/exe", trialArgument)
	trial.Args[0] = os.Args[0]
	return trial.Run() == nil
}

// ExitIfTrial must come first in a program that makes a [Child].
func ExitIfTrial() {
	if len(os.Args) != 2 || os.Args[1] != trialArgument {
		return
	}
	_ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) // so that a kill leaves no core
	// No process has that ID, so this is the answer of a kernel that the call has reached.
	if unix.PtraceSeize(0) == unix.ESRCH {
		os.Exit(0)
	}
	os.Exit(1)
}

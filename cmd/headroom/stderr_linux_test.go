package main

import (
	"os/exec"
	"testing"
)

func TestACommandOutlivesItsStderr(t *testing.T) {
	closed, stderr := newPipe(t)
	closed.Close()
	cmd := exec.Command("headroom", "record", "--no-such-flag")
	cmd.Stderr = stderr
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != exitWrongCall {
		t.Errorf("%v, want the status of a wrong call", err)
	}
}

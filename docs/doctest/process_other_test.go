//go:build !unix

package doctest

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

func ownGroup(*exec.Cmd) {}

func signalGroup(cmd *exec.Cmd, signal syscall.Signal) error { return cmd.Process.Signal(signal) }

func startOnTerminal(*exec.Cmd) (*os.File, error) { return nil, errors.ErrUnsupported }

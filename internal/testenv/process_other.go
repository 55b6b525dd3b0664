//go:build !linux

package testenv

import "os/exec"

// Away from Linux an interrupted run may leave its container or machine behind.

func leaveProcessGroup(*exec.Cmd) {}

func dieWithParent(*exec.Cmd) {}

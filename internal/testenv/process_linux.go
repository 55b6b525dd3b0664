package testenv

import (
	"os/exec"
	"syscall"
)

// leaveProcessGroup keeps the terminal's Ctrl-C from reaching cmd.
func leaveProcessGroup(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

// dieWithParent has the kernel kill cmd if the thread that starts it ends.
func dieWithParent(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }

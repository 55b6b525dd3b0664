package main

import (
	"debug/buildinfo"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/headroom/headroom/cmd/internal/observe/probe"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
	"github.com/headroom/headroom/internal/kernel"
)

// behindRun returns the PID of the Go program that "headroom run" supervises, and says so, if pid is that wrapper's.
// It is often PID 1, and its own runtime would pass for a healthy program's. Any other PID comes back as it is.
func behindRun(cmd *cobra.Command, pid int) int {
	proc := kernel.System.Proc(pid)
	if pid <= 0 || !slices.Contains(proc.Args(), "run") {
		return pid
	}
	if build, err := buildinfo.ReadFile(proc.Path("exe")); err != nil || build.Path != "github.com/headroom/headroom/cmd/headroom" {
		return pid
	}
	child, name := goDescendant(pid)
	if child == 0 {
		return pid
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "headroom: process %d is headroom run; its program is %s, process %d\n", pid, name, child)
	return child
}

// goDescendant returns 0 if a process has started no Go program but this one.
func goDescendant(pid int) (child int, name string) {
	if parent, err := probe.OpenProcess(pid); err == nil {
		defer parent.Close()
		if found := parent.GoDescendant(0); found != nil {
			defer found.Close()
			if found.PID != os.Getpid() {
				return found.PID, tty.Safe(found.Program)
			}
		}
	}
	return 0, ""
}

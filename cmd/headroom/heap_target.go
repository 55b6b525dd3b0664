package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/headroom/headroom/cmd/internal/inspect"
	"github.com/headroom/headroom/cmd/internal/observe/probe"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
	"github.com/headroom/headroom/internal/kernel"
)

const mainPackage = "github.com/headroom/headroom/cmd/headroom"

// openProgram goes on from "headroom run" to its child, and names that of any other wrapper: a debug container may have no ps.
func openProgram(cmd *cobra.Command, pid int, stop bool) (_ *inspect.Process, opened int, _ error) {
	process, err := inspect.Open(pid)
	wraps := err == nil && process.Program().Package == mainPackage && slices.Contains(kernel.System.Proc(pid).Args(), "run")
	if !wraps && !errors.Is(err, inspect.ErrNotGo) {
		return process, pid, err
	}
	child, name := goDescendant(pid)
	switch {
	case child == 0:
		return process, pid, err
	case !wraps:
		return nil, 0, fmt.Errorf("%w: %s is process %d", err, name, child)
	}
	process.Close()
	if stop {
		return nil, 0, fmt.Errorf("process %d is headroom run; to pause %s, give its own PID, %d", pid, name, child)
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "headroom: process %d is headroom run, so this is of %s, process %d\n", pid, name, child)
	process, err = inspect.Open(child)
	return process, child, err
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

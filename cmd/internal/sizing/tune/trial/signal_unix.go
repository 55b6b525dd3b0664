//go:build unix

package trial

import "syscall"

// askToEnd sends SIGTERM to a child's process group, so that a server can remove its locks.
func askToEnd(pid int) bool { return syscall.Kill(-pid, syscall.SIGTERM) == nil }

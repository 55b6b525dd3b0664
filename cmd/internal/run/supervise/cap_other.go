//go:build !linux

package supervise

import (
	"fmt"
	"runtime"
)

// A Cap makes a limit real. Only Linux has one.
type Cap struct{}

// NewCap fails, on any system but Linux.
func NewCap(int64, string) (*Cap, error) {
	return nil, fmt.Errorf("a limit cannot be enforced on %s; leave out --enforce, or run in a Linux container", runtime.GOOS)
}

// ByKernel reports whether a cgroup holds the limit.
func (*Cap) ByKernel() bool { return false }

// String says how the limit is enforced.
func (*Cap) String() string { return "nothing enforces the limit" }

// Close does nothing.
func (*Cap) Close() error { return nil }

// RestartInScope returns at once, since only Linux has systemd.
func RestartInScope(string) {}

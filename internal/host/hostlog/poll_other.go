//go:build unix && !linux

package hostlog

// outputIsBroken takes the worst case, since package syscall has no poll here.
func outputIsBroken() bool { return true }

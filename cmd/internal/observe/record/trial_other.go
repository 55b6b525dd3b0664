//go:build !linux

package record

func mayTrace() bool { return false }

// ExitIfTrial must come first in a program that makes a [Child].
func ExitIfTrial() {}

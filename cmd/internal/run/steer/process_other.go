//go:build !linux

package steer

import "time"

// No program is ever opened here.

func processCPU(int) time.Duration { return 0 }
func descriptorLimit(int) int64    { return 0 }

//go:build !unix

package measure

import "time"

func processCPU() time.Duration { return 0 }

// Occupy has no limit to meet on this system.
func Occupy(int64) {}

func descriptorLimit() int64 { return 0 }

//go:build !linux

package cli

import (
	"math"
	"os"
)

// peakMiB is measured only on Linux, and elsewhere meets no target.
func peakMiB(*os.ProcessState) float64 { return math.MaxInt32 }

//go:build !linux

package main

import (
	"math"
	"os"
)

// peakResident is measured only on Linux, and elsewhere meets no target.
func peakResident(*os.ProcessState) int64 { return math.MaxInt64 }

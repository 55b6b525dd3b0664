//go:build linux && canary

package main

import "log"

// The canary lies where the other build has its runtime's variables, and holds the zero that a writer expects of some.
// Its first byte keeps it among the initialised data, which comes before them.
var canary = [mib]byte{1}

func init() {
	checkCanary = func() {
		for i, b := range canary[1:] {
			if b != 0 {
				log.Fatalf("a stray write, at byte %d of the canary", i+1)
			}
		}
	}
}

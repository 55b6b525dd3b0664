//go:build race

package bufpool

// The race detector cannot see mapped memory.
const raceEnabled = true

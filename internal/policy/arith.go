package policy

import (
	"cmp"
	"time"
)

func clamp[T cmp.Ordered](value, low, high T) T { return max(low, min(value, high)) }

func share(bytes int64, fraction float64) int64 { return int64(float64(bytes) * fraction) }

// weight is how far a moving average with the given memory moves toward a value that has held for elapsed.
func weight(elapsed, memory time.Duration) float64 {
	return elapsed.Seconds() / (elapsed + memory).Seconds()
}

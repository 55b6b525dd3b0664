//go:build !unix

package measure

import "time"

func processCPU() time.Duration { return 0 }

func descriptorLimit() int64 { return 0 }

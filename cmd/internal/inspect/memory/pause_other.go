//go:build !linux

package memory

import (
	"errors"
	"time"
)

// Stop pauses a process, on Linux alone.
func Stop(int, time.Duration) (*Pause, error) { return nil, errors.ErrUnsupported }

package gate

import (
	"errors"
	"fmt"
	"sync"

	"github.com/headroom/headroom/internal/bytesize"
)

// The reasons for a refusal. Package headroom exports and documents them.
var (
	ErrTooLarge = errors.New("headroom: too large for the memory limit")
	ErrNoRoom   = errors.New("headroom: no room under the memory limit")
)

func checkSize(bytes int64) error {
	switch {
	case bytes < 0:
		return fmt.Errorf("headroom: cannot reserve %d bytes; check for an unknown length or an overflow", bytes)
	case bytes > bytesize.Max:
		return fmt.Errorf("%w: %d bytes is more than any machine has; check for an overflow", ErrTooLarge, bytes)
	}
	return nil
}

func tooLarge(bytes, capacity int64) error {
	return fmt.Errorf("%w: %s is asked for, and at most %s can ever fit; do the work in parts, or raise the limit",
		ErrTooLarge, bytesize.Format(bytes), bytesize.Format(capacity))
}

func noRoom(bytes int64, l *ledger) error {
	return fmt.Errorf("%w: %s is asked for, while %s is in use and %s is promised; hold less, or raise the limit",
		ErrNoRoom, bytesize.Format(bytes), bytesize.Format(l.room.Need), bytesize.Format(l.promised()))
}

// Ungoverned logs that something protects nothing. Package headroom, which has the logger, sets it.
var Ungoverned = func(what string) {}

// WarnIfUngoverned warns, once, that what protects nothing while no governor runs.
func WarnIfUngoverned(once *sync.Once, what string) {
	if !Process.Governed() {
		once.Do(func() { Ungoverned(what) })
	}
}

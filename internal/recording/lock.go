package recording

import (
	"errors"
	"os"
	"path/filepath"
	"time"
)

var errLocked = errors.New("it is locked")

// lock keeps other processes from using the room that this one has counted. It gives up on one that has been stopped
// with the lock in hand: a late profile is worth less than a budget that is passed by one file.
func (f folder) lock() (unlock func()) { return lockWithin(f.dir, 2*time.Second) }

// markAlive shows others that a run is alive, until release or the end of the process.
func markAlive(dir string) (release func()) { return lockWithin(dir, time.Second) }

func lockWithin(dir string, timeout time.Duration) (unlock func()) {
	for deadline := time.Now().Add(timeout); ; time.Sleep(2 * time.Millisecond) {
		unlock, err := tryLock(dir, true)
		if err == nil {
			return unlock
		}
		if err != errLocked || time.Now().After(deadline) {
			return func() {}
		}
	}
}

// IsRunning reports whether the writer of the run in dir is alive. Where there are no locks, it goes by the timeline's age.
func IsRunning(dir string) bool {
	unlock, err := tryLock(dir, false)
	switch err {
	case nil:
		unlock()
		return false
	case errLocked:
		return true
	}
	info, err := os.Stat(filepath.Join(dir, TimelineFile))
	return err == nil && time.Since(info.ModTime()).Abs() < 2*time.Second
}

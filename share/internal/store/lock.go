package store

import (
	"fmt"

	"github.com/gofrs/flock"
)

// lockOutServers holds a lock that the kernel gives up when the process ends, however it ends. It is on a file of its
// own, since closing the database file would drop SQLite's locks.
func (s *Store) lockOutServers() error {
	s.lock = flock.New(s.path + ".lock")
	switch held, err := s.lock.TryLock(); {
	case err != nil:
		return fmt.Errorf("%w: this user must be able to write to the database's folder and its files", err)
	case !held:
		return ErrInUse
	}
	return nil
}

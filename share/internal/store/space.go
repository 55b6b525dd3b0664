package store

import (
	"context"
	"errors"
	"os"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// spareSpace is left on the disk for what ends a full disk: logins, deletions and the purge.
const spareSpace = 4 << 20

// checkSpace refuses content while the disk can still take the log's pending bytes into the database. Past that point
// the log could never restart, and not even a deletion could be written.
func (w *writer) checkSpace(pending int64) error {
	enough := func(pending int64) bool {
		free, known := w.freeSpace()
		return !known || free >= pending+2*batchSize+spareSpace
	}
	if enough(pending) || pending > chunkSize && w.restartLog(idleLog) == nil && enough(0) {
		return nil
	}
	return ErrDiskFull
}

// CheckRoom returns [ErrDiskFull] if size more bytes could not fit even after a purge, so that an upload which is bound
// to fail does not first fill the disk for the others.
func (s *Store) CheckRoom(ctx context.Context, size int64) error {
	free, known := s.writer.freeSpace()
	if !known || size <= free {
		return nil
	}
	u, err := s.Usage(ctx)
	if err == nil && size > free+u.Reusable+u.PendingBytes+u.WAL {
		return ErrDiskFull
	}
	return err
}

// outOfSpace reports whether err is a write that did not fit. SQLite calls only ENOSPC full: a quota, a limit on file
// size or an index that cannot grow comes as an I/O error.
func outOfSpace(err error) bool {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code() == sqlite3.SQLITE_FULL || e.Code() == sqlite3.SQLITE_IOERR_WRITE || e.Code() == sqlite3.SQLITE_IOERR_SHMSIZE
	}
	return false
}

// Usage reports disk use.
func (s *Store) Usage(ctx context.Context) (Usage, error) {
	var u Usage
	var stored int64
	err := s.readers.QueryRowContext(ctx, `SELECT count(*), coalesce(sum(size), 0),
		(SELECT coalesce(sum(size), 0) FROM blobs),
		(SELECT page_count * page_size FROM pragma_page_count, pragma_page_size),
		(SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size)
		FROM entries WHERE `+unexpired, s.now()).Scan(&u.Files, &u.FileBytes, &stored, &u.Database, &u.Reusable)
	if err != nil {
		return Usage{}, err
	}
	u.PendingBytes = stored - u.FileBytes
	if info, err := os.Stat(s.path + "-wal"); err == nil {
		u.WAL = info.Size()
	}
	u.DiskTotal, u.DiskFree = diskSpace(s.path)
	return u, nil
}

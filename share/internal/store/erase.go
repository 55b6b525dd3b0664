package store

import (
	"errors"
	"os"
)

// eraseStaleLog zeroes the log's file past its last frame. A log that has restarted keeps its old frames there, with the
// content of deleted files, and cutting them off would give up the room that deletions need on a full disk.
//
// SQLite locks nothing on that file, and reads no further than the last frame.
func (w *writer) eraseStaleLog() error {
	if w.log.replicated {
		return nil // touchLog has cut it to nothing
	}
	// The write lock keeps another process from adding frames meanwhile.
	if err := w.tx.exec("BEGIN IMMEDIATE"); err != nil {
		return err
	}
	defer w.tx.exec("ROLLBACK")
	size, _, err := w.checkpoint(w.db, "NOOP")
	if err != nil {
		return err
	}
	log, err := os.OpenFile(w.path+"-wal", os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	info, err := log.Stat()
	if err != nil {
		return errors.Join(err, log.Close())
	}
	const logHeader = 32
	zeros := make([]byte, pageSize)
	for at := logHeader + size; at < info.Size() && err == nil; at += pageSize {
		_, err = log.WriteAt(zeros[:min(pageSize, info.Size()-at)], at)
	}
	return errors.Join(err, log.Close())
}

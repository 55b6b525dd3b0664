package store

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
)

// pagesPerStep keeps a step of the vacuum, which writes each page that it moves and that page's parent, within idleLog.
const pagesPerStep = 24

// vacuum gives free pages back, moving the last pages of the file into the gaps.
func (s *Store) vacuum(ctx context.Context) error {
	for before := int64(math.MaxInt64); ; {
		var free int64
		err := s.step(ctx, func(t tx) error {
			if err := t.exec(fmt.Sprintf("PRAGMA incremental_vacuum(%d)", pagesPerStep)); err != nil {
				return err
			}
			return t.row("PRAGMA freelist_count").Scan(&free)
		})
		if err != nil || free == 0 || free >= before {
			return err
		}
		before = free
	}
}

// settle shrinks the files on the disk: the database is cut only when the log is copied, and the log only when it restarts.
// A log that a reader holds is left for the next round.
func (w *writer) settle(freed bool) error {
	err := w.locked(func() error {
		w.log.stale = w.log.stale || freed
		var pages int64
		if err := w.tx.row("PRAGMA page_count").Scan(&pages); err != nil {
			return err
		}
		info, err := os.Stat(w.path)
		if err != nil {
			return err
		}
		if w.log.stale || info.Size() > pages*w.log.pageSize {
			if err = w.restartLog(idleLog); err == nil {
				err = w.eraseStaleLog()
			}
			w.log.stale = err != nil && !w.log.replicated // only Litestream can restart a log that it holds
			return err
		}
		if !w.log.replicated {
			w.copyInBackground() // a log that is all copied can be used again without a byte of new space
		}
		return nil
	})
	if errors.Is(err, errWait) || isBusy(err) {
		return nil
	}
	return err
}

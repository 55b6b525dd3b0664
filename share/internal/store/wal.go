package store

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// WALMargin is how far small writes may take the write-ahead log past [Options.MaxWAL]. The log never exceeds the sum.
const WALMargin = 32 << 20

const (
	// largestWrite is more than any one transaction adds to the log.
	largestWrite = 4 << 20
	// restartAt is the size at which a log that nobody replicates starts again from its beginning.
	restartAt = 16 << 20
	// litestreamPages is just over the 1,000 pages under which Litestream leaves the log alone.
	litestreamPages = 1024
	// copyEvery is how much of the log gathers before it is copied to the database, beside the writer.
	copyEvery = 2 << 20
	// idleLog is what an idle log keeps: room to delete files after another program has filled the disk.
	idleLog = 2 << 20
	// keepLog, as a size to cut the log to, leaves the file as it is.
	keepLog = -1

	// tryEvery spaces out restarts that fail, since each takes a lock that Litestream's own checkpoint needs.
	tryEvery  = 200 * time.Millisecond
	warnAfter = 15 * time.Second
)

// walState is what the writer knows of the write-ahead log.
//
// A running Litestream always holds a read lock, so only it can restart the log. It does so once it has caught up, which
// under steady writes is never. So bulk writes stop at MaxWAL until it has. If it has exited, its lock is gone and the
// writer's own restart succeeds: no setting says which is the case.
type walState struct {
	pageSize   int64
	replicated bool // Litestream has been here, and may be still
	stale      bool // it may hold content that has been purged
	nextTry    time.Time
	fullSince  time.Time
	warned     bool

	copying sync.WaitGroup
	busy    atomic.Bool // a copy is running
}

// checkpoint returns the size of the log, and how much of that is not yet in the database file.
func (w *writer) checkpoint(q querier, mode string) (size, pending int64, err error) {
	var busy, frames, copied int64
	if err := q.QueryRowContext(context.Background(), "PRAGMA wal_checkpoint("+mode+")").Scan(&busy, &frames, &copied); err != nil {
		return 0, 0, err
	}
	if busy != 0 {
		return 0, 0, errWait
	}
	const frameHeader = 24
	frame := w.log.pageSize + frameHeader
	return frames * frame, (frames - copied) * frame, nil
}

// admit decides whether a write may start now, and keeps the log short.
func (w *writer) admit(k kind) error {
	size, pending, err := w.checkpoint(w.tx, "NOOP")
	if err != nil {
		return err
	}
	if !w.log.replicated {
		err := w.tx.scanPrepared(&w.log.replicated, "SELECT count(*) FROM sqlite_schema WHERE name = '_litestream_seq'")
		if err != nil {
			return err
		}
	}
	full, restart := w.opts.MaxWAL, min(w.opts.MaxWAL, restartAt)
	if w.log.replicated {
		full = max(full, litestreamPages*w.log.pageSize)
		restart = full
	}
	if size >= restart && time.Now().After(w.log.nextTry) {
		switch err := w.restartLog(keepLog); {
		case err == nil:
			size, pending = 0, 0
		case outOfSpace(err) && k.grows:
			return err
		default: // someone is reading; any other fault will show in the write itself
			w.log.nextTry = time.Now().Add(tryEvery)
		}
	} else if pending >= copyEvery && !w.log.replicated {
		w.copyInBackground()
	}
	w.noteFull(size >= full)
	if size >= full+k.margin {
		if w.log.replicated {
			w.reads.askToGiveWay()
		}
		return errWait
	}
	if k.grows {
		return w.checkSpace(pending)
	}
	return nil
}

// copyInBackground syncs and copies what the log holds while the writer goes on, so that a restart has little left to do.
func (w *writer) copyInBackground() {
	if w.log.busy.Swap(true) {
		return
	}
	w.log.copying.Go(func() {
		defer w.log.busy.Store(false)
		_, _, _ = w.checkpoint(w.db, "PASSIVE") // restartLog meets the same fault, and reports it
	})
}

// restartLog copies the whole log to the database and starts it again, with the file cut to keep bytes.
func (w *writer) restartLog(keep int64) error {
	w.log.copying.Wait()
	// A read that began before the last commit holds the copy back, and one that began before the copy ended holds the
	// restart back. Under steady downloads there is always one, so those are waited for.
	w.reads.drain()
	before, pending, err := w.checkpoint(w.tx, "PASSIVE")
	if err != nil {
		return err
	} else if pending > 0 {
		return errWait
	}
	w.reads.drain()
	if err := w.touchLog(keep); err != nil {
		return err
	}
	after, _, err := w.checkpoint(w.tx, "NOOP")
	if err == nil && after > max(before, 2*w.log.pageSize) {
		return errWait
	}
	return err
}

// touchLog makes the smallest write, which is what restarts a log that has been copied.
func (w *writer) touchLog(keep int64) error {
	if w.log.replicated {
		// A Litestream that returns and finds its last frame still in the file goes on from the log's new start, and
		// would miss what came between. With that frame gone it takes a snapshot.
		keep = 0
	}
	if err := w.tx.exec(fmt.Sprintf("PRAGMA journal_size_limit = %d", keep)); err != nil {
		return err
	}
	defer w.tx.exec(fmt.Sprintf("PRAGMA journal_size_limit = %d", keepLog))
	return w.transact(false, func(t tx) error { return t.exec(fmt.Sprintf("PRAGMA application_id = %d", applicationID)) })
}

// noteFull tells the operator of a log that stays full, once.
func (w *writer) noteFull(full bool) {
	switch log := &w.log; {
	case !full:
		if log.warned {
			w.opts.Logger.Info("the write-ahead log has been emptied; uploads go on")
		}
		log.fullSince, log.warned = time.Time{}, false
	case log.fullSince.IsZero():
		log.fullSince = time.Now()
	case !log.warned && time.Since(log.fullSince) > warnAfter:
		log.warned = true
		w.opts.Logger.Warn("uploads are waiting: the write-ahead log is full, and Litestream or another reader is holding it",
			"limit_bytes", w.opts.MaxWAL)
	}
}

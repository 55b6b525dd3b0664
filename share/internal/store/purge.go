package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

const (
	purgeEvery = 30 * time.Second
	// rowsPerStep bounds a transaction of the purge, which every other write waits for. A row may dirty several pages.
	rowsPerStep = 32
	// vacuumAfter bounds the list of free pages, which SQLite searches once for each page that it gives back.
	vacuumAfter = 128 << 20
	// stagedFor is how long another process's one-shot upload may get no bytes before it counts as abandoned.
	stagedFor = time.Hour
)

// Maintain purges until ctx ends: at once, after each deletion, and twice a minute. Run it in a goroutine.
func (s *Store) Maintain(ctx context.Context) {
	ticker := time.NewTicker(purgeEvery)
	defer ticker.Stop()
	for {
		if err := s.Purge(ctx); err != nil && ctx.Err() == nil {
			s.opts.Logger.Warn("the purge failed, and will be tried again", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-s.wake:
		}
	}
}

func (s *Store) wakePurge() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Purge removes expired files and logins, deleted files and abandoned uploads, and returns their space to the disk, in
// transactions of a few milliseconds. With nothing to do it writes nothing.
func (s *Store) Purge(ctx context.Context) error {
	select {
	case s.purging <- struct{}{}:
		defer func() { <-s.purging }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if err := errors.Join(s.markDiscarded(ctx), s.markExpired(ctx)); err != nil {
		return err
	}
	var freed, sinceVacuum int64
	for {
		n, err := s.removeGarbage(ctx)
		if errors.Is(err, sql.ErrNoRows) {
			break
		} else if err != nil {
			return err
		}
		freed += n
		if sinceVacuum += n; sinceVacuum >= vacuumAfter {
			if err := s.vacuum(ctx); err != nil {
				return err
			}
			sinceVacuum = 0
		}
	}
	if err := s.vacuum(ctx); err != nil {
		return err
	}
	return s.writer.settle(freed > 0)
}

func (s *Store) markDiscarded(ctx context.Context) error {
	blobs := s.inUse.takeDiscarded()
	for i, blob := range blobs {
		if err := s.repeat(ctx, "UPDATE blobs SET state = 'garbage' WHERE id = ? AND state = 'staged'", blob); err != nil {
			s.inUse.discard(blobs[i:]...)
			return err
		}
	}
	return nil
}

// notSpared takes s.spared() as its parameter.
const notSpared = "NOT IN (SELECT value FROM json_each(?))"

func (s *Store) spared() string {
	list, _ := json.Marshal(append([]int64{}, s.inUse.spared()...)) // numbers cannot fail
	return string(list)
}

func (s *Store) markExpired(ctx context.Context) error {
	now := s.now()
	abandoned := now - s.opts.AbandonAfter.Milliseconds()
	// What was staged before this process began was cut off by the end of the last.
	cutOff := max(s.opened.UnixMilli(), now-stagedFor.Milliseconds())
	for _, step := range []struct {
		query string
		args  []any
	}{
		{"DELETE FROM entries WHERE id IN (SELECT id FROM entries WHERE expires <= ? LIMIT %d)", []any{now}},
		{"DELETE FROM sessions WHERE token_hash IN (SELECT token_hash FROM sessions WHERE expires <= ? LIMIT %d)", []any{now}},
		{"DELETE FROM uploads WHERE id IN (SELECT id FROM uploads WHERE finished <= ? LIMIT %d)", []any{abandoned}},
		{"DELETE FROM uploads WHERE blob IN (SELECT id FROM blobs WHERE state = 'resumable' AND touched <= ? AND id " +
			notSpared + " LIMIT %d)", []any{abandoned, s.spared()}},
		{"UPDATE blobs SET state = 'garbage' WHERE id IN (SELECT id FROM blobs WHERE state = 'staged' AND touched < ? AND id " +
			notSpared + " LIMIT %d)", []any{cutOff, s.spared()}},
	} {
		if err := s.repeat(ctx, fmt.Sprintf(step.query, rowsPerStep), step.args...); err != nil {
			return err
		}
	}
	return nil
}

// repeat runs a statement, in a transaction each time, until it changes nothing.
func (s *Store) repeat(ctx context.Context, query string, args ...any) error {
	for changed := int64(1); changed > 0; {
		err := s.step(ctx, func(t tx) (err error) {
			changed, err = t.change(query, args...)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) step(ctx context.Context, do func(tx) error) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	return s.writer.write(ctx, cleanup, do)
}

// removeGarbage removes the end of one blob, and returns its size, or sql.ErrNoRows if there is no garbage. The latest
// bytes go first: they lie nearest the end of the file, which then shrinks without a page being moved.
func (s *Store) removeGarbage(ctx context.Context) (freed int64, err error) {
	err = s.step(ctx, func(t tx) error {
		var blob, size int64
		err := t.row("SELECT id, size FROM blobs WHERE state = 'garbage' AND id "+notSpared+" ORDER BY touched DESC LIMIT 1", s.spared()).
			Scan(&blob, &size)
		if err != nil {
			return err
		}
		var keep int64
		err = t.row("SELECT coalesce(min(start), 0) FROM (SELECT start FROM chunks WHERE blob = ? ORDER BY start DESC LIMIT ?)",
			blob, rowsPerStep).Scan(&keep)
		if err != nil {
			return err
		}
		freed = size - keep
		if err := t.exec("DELETE FROM chunks WHERE blob = ? AND start >= ?", blob, keep); err != nil {
			return err
		}
		if keep == 0 {
			n, err := t.change("DELETE FROM downloads WHERE rowid IN (SELECT rowid FROM downloads WHERE blob = ? LIMIT ?)", blob, rowsPerStep)
			if err != nil {
				return err
			} else if n < rowsPerStep {
				return t.exec("DELETE FROM blobs WHERE id = ?", blob)
			}
		}
		return t.exec("UPDATE blobs SET size = ? WHERE id = ?", keep, blob)
	})
	return freed, err
}

package store

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"
)

const (
	// historyPatience is how long a download that has no limit waits for its line of history.
	historyPatience = 3 * time.Second
	// maxHistoryText bounds what a stranger's header can add to the database.
	maxHistoryText = 512
)

// ClaimDownload counts a download against the file's limit ([ErrDownloadLimit]) and adds it to the history, atomically.
// A zero d.Time means now. Where there is no limit, a full disk or log costs the line of history and not the download.
func (s *Store) ClaimDownload(ctx context.Context, id string, d Download) error {
	e, err := s.Entry(ctx, id)
	if err != nil {
		return err
	}
	claim := func(t tx) error {
		e, blob, err := s.readEntry(context.Background(), t, id)
		if err != nil {
			return err
		}
		if e.Spent() {
			return ErrDownloadLimit
		}
		if err := t.exec("UPDATE entries SET downloads = downloads + 1 WHERE id = ?", id); err != nil {
			return err
		}
		return s.insertDownload(t, blob, d)
	}
	if e.MaxDownloads > 0 {
		return s.writer.write(ctx, record, claim)
	}
	return s.writeHistory(ctx, claim)
}

// ClaimSample notes that n bytes of a file go out uncounted, if all such bytes stay within allowance ([ErrSampleLimit])
// and the file may still be downloaded ([ErrDownloadLimit]).
func (s *Store) ClaimSample(ctx context.Context, id string, n, allowance int64) error {
	return s.writer.write(ctx, record, func(t tx) error {
		e, _, err := s.readEntry(context.Background(), t, id)
		if err != nil {
			return err
		} else if e.Spent() {
			return ErrDownloadLimit
		}
		changed, err := t.change("UPDATE entries SET sampled = sampled + ?1 WHERE id = ?2 AND sampled + ?1 <= ?3", n, id, allowance)
		if err == nil && changed == 0 {
			return ErrSampleLimit
		}
		return err
	})
}

// RecordDownload adds to the history, if there is room, without counting against the limit, as for the owner.
func (s *Store) RecordDownload(ctx context.Context, id string, d Download) error {
	return s.writeHistory(ctx, func(t tx) error {
		_, blob, err := s.readEntry(context.Background(), t, id)
		if err != nil {
			return err
		}
		return s.insertDownload(t, blob, d)
	})
}

func (s *Store) writeHistory(ctx context.Context, do func(tx) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, historyPatience, ErrBacklog)
	defer cancel()
	if err := s.writer.write(ctx, history, do); !errors.Is(err, ErrDiskFull) && !errors.Is(err, ErrBacklog) {
		return err
	}
	return nil
}

// AddHistory gives content the downloads that it had elsewhere. They appear with the file.
func (c *Staged) AddHistory(ctx context.Context, downloads []Download) error {
	for some := range slices.Chunk(downloads, 500) {
		err := c.store.writer.write(ctx, content, func(t tx) error {
			for _, d := range some {
				if err := c.store.insertDownload(t, c.blob, d); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) insertDownload(t tx, blob int64, d Download) error {
	if d.Time.IsZero() {
		d.Time = s.opts.Now()
	}
	clip := func(text string) string { return strings.ToValidUTF8(text[:min(len(text), maxHistoryText)], "") }
	return t.exec("INSERT INTO downloads VALUES (?, ?, ?, ?)", blob, millis(d.Time), clip(d.ClientIP), clip(d.UserAgent))
}

// Downloads returns a page of history and the count of all; with uniqueIPs, only the latest line of each address.
func (s *Store) Downloads(ctx context.Context, id string, uniqueIPs bool, p Page) ([]Download, int, error) {
	_, blob, err := s.readEntry(ctx, s.readers, id)
	if err != nil {
		return nil, 0, err
	}
	query := "SELECT time, client_ip, user_agent FROM downloads WHERE blob = ?"
	if uniqueIPs {
		query = "SELECT max(time), client_ip, user_agent FROM downloads WHERE blob = ? GROUP BY client_ip"
	}
	scan := func(row scanner) (d Download, err error) {
		err = row.Scan(moment{&d.Time}, &d.ClientIP, &d.UserAgent)
		return d, err
	}
	return list(ctx, s.readers, scan, query, "1 DESC, rowid DESC", p, blob)
}

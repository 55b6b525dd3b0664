package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"

	_ "modernc.org/sqlite"
)

// audit holds the server's list against the ledger, and downloads every file. With links, it also tries the link of
// every file that was ever deleted. No other request may be in flight.
func (c *shareClient) audit(ctx context.Context, links bool) error {
	listed, err := c.list(ctx)
	if err != nil {
		return err
	}
	c.ledger.reconcile(listed, c.tally)
	for _, f := range c.ledger.all {
		switch {
		case f.state == kept:
			err = await(ctx, "a download", func() bool { return c.download(ctx, f) })
		case f.state == gone && links:
			var got reply
			got, err = c.insist(ctx, request{method: "GET", path: "/-" + f.id, header: http.Header{}, expect: []int{http.StatusNotFound}})
			if err == nil && got.status != http.StatusNotFound {
				c.fault(reappeared, "%s (%s) gives %d", f.name, f.id, got.status)
			}
		}
		if err != nil {
			return err
		}
	}
	c.count(audits)
	return nil
}

func (c *shareClient) list(ctx context.Context) (all []entry, err error) {
	for number := 1; ; number++ {
		got, err := c.insist(ctx, c.owner("GET", fmt.Sprint("/api/entries?page=", number)))
		if err != nil {
			return nil, err
		}
		var page struct {
			Entries []entry
			Total   int
		}
		if err := json.Unmarshal(got.body, &page); err != nil {
			return nil, fmt.Errorf("the list of files: %w", err)
		}
		if all = append(all, page.Entries...); len(page.Entries) == 0 || len(all) >= page.Total {
			return all, nil
		}
	}
}

// checkDatabase works on a copy, so that the server's next start has to recover from the kill by itself.
func (c *shareClient) checkDatabase() (err error) {
	dir, err := os.MkdirTemp("", "soak-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	copied := filepath.Join(dir, "copy.db")
	if err := copyFile(copied, c.database); err != nil {
		return err
	}
	if err := copyFile(copied+"-wal", c.database+"-wal"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	db, err := sql.Open("sqlite", copied+"?_pragma=synchronous(off)")
	if err != nil {
		return err
	}
	defer db.Close()
	var verdict string
	var orphans int
	err = errors.Join(db.QueryRow("PRAGMA integrity_check").Scan(&verdict), db.QueryRow("SELECT count(*) FROM pragma_foreign_key_check").Scan(&orphans))
	if err != nil || verdict != "ok" || orphans > 0 {
		c.fault(corrupt, "%q, %d rows without their parent, %v", verdict, orphans, err)
	} else {
		c.count(checked)
	}
	return nil
}

func copyFile(to, from string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

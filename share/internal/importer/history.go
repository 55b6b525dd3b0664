package importer

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"github.com/headroom/headroom/share/internal/store"
)

// listHistory finds each file's downloads in one pass: the table has no index.
func (src *Source) listHistory(ctx context.Context) (map[string][]int64, error) {
	history := map[string][]int64{}
	if !src.has("downloads", "entry_id") {
		return history, nil
	}
	err := src.each(ctx, src.selectText("downloads", "entry_id", "rowid"), func(row []string) error {
		rowid, err := strconv.ParseInt(row[1], 10, 64)
		history[row[0]] = append(history[row[0]], rowid)
		return err
	})
	return history, err
}

// copyHistory dates a download whose time cannot be read at the file's upload.
func (j *job) copyHistory(ctx context.Context, staged *store.Staged, rowids []int64, uploaded time.Time) error {
	query := j.src.selectText("downloads", "download_timestamp", "client_ip", "user_agent") +
		" WHERE rowid IN (SELECT value FROM json_each(?)) ORDER BY rowid"
	for some := range slices.Chunk(rowids, 500) {
		list, err := json.Marshal(some)
		if err != nil {
			return err
		}
		var downloads []store.Download
		err = j.src.each(ctx, query, func(row []string) error {
			when, _ := parseTime(row[0])
			if when.IsZero() {
				when = uploaded
			}
			downloads = append(downloads, store.Download{Time: when, ClientIP: row[1], UserAgent: row[2]})
			return nil
		}, string(list))
		if err == nil {
			err = staged.AddHistory(ctx, downloads)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

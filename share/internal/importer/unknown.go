package importer

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// known lists the columns of every schema version up to 15.
var known = map[string][]string{
	"entries":      {"id", "filename", "content_type", "upload_time", "expiration_time", "guest_link_id", "note"},
	"entries_data": {"id", "chunk_index", "chunk"},
	"guest_links": {"id", "label", "max_file_bytes", "max_file_uploads", "creation_time", "expiration_time",
		"url_expiration_time", "file_expiration_time", "is_disabled"},
	"downloads": {"entry_id", "download_timestamp", "client_ip", "user_agent"},
	"settings":  {"id", "default_expiration_in_days"},
}

// guards matches the name of a column or table that may restrict who gets a file. Whether download_passphrase holds the
// passphrase or a hash of it is not documented, so no such value is carried over.
var guards = regexp.MustCompile(`pass|pwd|secret|protect|private|restrict|crypt|cipher|auth|access|token|credential|` +
	`salt|hidden|limit|max_download|remaining|burn|(^|_)(pw|pin|key|otp|acl|code|(un)?lock(ed)?)(_|$)`)

// noteUnknown names what the import leaves behind, and finds the files and links that this would leave unprotected.
func (j *job) noteUnknown(ctx context.Context) error {
	j.protected, j.closed = map[string]string{}, map[string]string{}
	for _, table := range slices.Sorted(maps.Keys(j.src.tables)) {
		if known[table] == nil {
			j.report.note("the table %q is not known, and was not copied", table)
		}
		for _, column := range j.src.tables[table] {
			if slices.Contains(known[table], column) {
				continue
			}
			if known[table] != nil {
				j.report.note("the column %q is not known, and was not copied", table+"."+column)
			}
			if err := j.findGuarded(ctx, table, column); err != nil {
				return err
			}
		}
	}
	return nil
}

func (j *job) findGuarded(ctx context.Context, table, column string) error {
	key, found := "id", j.protected
	switch {
	case table == "entries":
	case table == "guest_links":
		found = j.closed
	case known[table] != nil:
		return nil
	case j.src.has(table, "entry_id"):
		key = "entry_id"
	}
	if !guards.MatchString(column) && (column != key || !guards.MatchString(table)) {
		return nil
	}
	// A flag that is off protects nothing, but a passphrase may be any text.
	query := j.src.selectText(table, key) + strings.ReplaceAll(
		" WHERE octet_length(COLUMN) > 0 AND NOT (typeof(COLUMN) = 'integer' AND COLUMN = 0)", "COLUMN", quote(column))
	return j.src.each(ctx, query, func(row []string) error {
		found[row[0]] = table + "." + column
		return nil
	})
}

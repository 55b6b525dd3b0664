package importer

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	sqlite3 "modernc.org/sqlite/lib"
)

// A chunk is where a piece of a file lies in entries_data.
type chunk struct{ index, rowid, size int64 }

// A damage is a fault of one file in the source.
type damage string

func (d damage) Error() string { return string(d) }

func damaged(format string, args ...any) error { return damage(fmt.Sprintf(format, args...)) }

// listChunks finds every chunk in one pass that reads no content. Before version 15 the table has no index, and a
// search for each file would read all of it.
func (src *Source) listChunks(ctx context.Context) (map[string][]chunk, error) {
	rows, err := src.db.QueryContext(ctx, `SELECT coalesce(CAST(id AS TEXT), ''), coalesce(CAST(chunk_index AS INTEGER), -1),
		rowid, coalesce(octet_length(chunk), 0) FROM entries_data`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	chunks := map[string][]chunk{}
	for rows.Next() {
		var id string
		var c chunk
		if err := rows.Scan(&id, &c.index, &c.rowid, &c.size); err != nil {
			return nil, err
		}
		chunks[id] = append(chunks[id], c)
	}
	return chunks, rows.Err()
}

// arrange puts a file's chunks in order, drops exact copies, and checks that none is missing or short. No size is stored,
// so the loss of the last chunks cannot be seen.
func (src *Source) arrange(ctx context.Context, found []chunk) ([]chunk, error) {
	slices.SortFunc(found, func(a, b chunk) int { return cmp.Compare(a.index, b.index) })
	var chunks []chunk
	for _, c := range found {
		switch next := int64(len(chunks)); {
		case c.index < 0:
			return nil, damaged("a chunk has no number")
		case c.index > next:
			return nil, damaged("chunk %d is missing", next)
		case c.index < next:
			if err := src.compareCopies(ctx, chunks[next-1], c); err != nil {
				return nil, err
			}
		case next > 0 && c.size > 0 && (chunks[next-1].size != chunks[0].size || c.size > chunks[0].size):
			return nil, damaged("chunk %d is cut short", next-1)
		default:
			chunks = append(chunks, c)
		}
	}
	return chunks, nil
}

func (src *Source) compareCopies(ctx context.Context, a, b chunk) error {
	first, err := src.readChunk(ctx, a)
	if err != nil {
		return err
	}
	second, err := src.readChunk(ctx, b)
	if err == nil && !bytes.Equal(first, second) {
		return damaged("chunk %d is there twice, with different bytes", a.index)
	}
	return err
}

func (src *Source) readChunk(ctx context.Context, c chunk) (data []byte, err error) {
	err = src.db.QueryRowContext(ctx, "SELECT CAST(chunk AS BLOB) FROM entries_data WHERE rowid = ?", c.rowid).Scan(&data)
	if resultCode(err) == sqlite3.SQLITE_CORRUPT || err == nil && int64(len(data)) != c.size {
		return nil, damaged("chunk %d cannot be read: the database is corrupt there", c.index)
	}
	return data, err
}

// A chunkReader reads a file from the source, one chunk at a time.
type chunkReader struct {
	ctx    context.Context
	src    *Source
	chunks []chunk
	rest   []byte
}

func (r *chunkReader) Read(p []byte) (n int, err error) {
	for len(r.rest) == 0 {
		if len(r.chunks) == 0 {
			return 0, io.EOF
		}
		if r.rest, err = r.src.readChunk(r.ctx, r.chunks[0]); err != nil {
			return 0, err
		}
		r.chunks = r.chunks[1:]
	}
	n = copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

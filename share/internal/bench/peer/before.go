package peer

import (
	"database/sql"
	"errors"
	"io"
	"net/http"

	"github.com/headroom/headroom/share/internal/sqlitefile"
)

const beforeChunk = 327_680

// Before is the published file-sharing case with its faults: it parses the form with 32 MB of memory and a temporary
// file, writes a file in one transaction, holds one query over every later chunk for a download, and gets space back
// with VACUUM. It does have an index, without which a download would take time in the square of its size.
func Before(path string) (http.Handler, error) {
	db, err := sql.Open("sqlite", sqlitefile.URI(path,
		"_txlock=immediate&_pragma=busy_timeout(3600000)&_pragma=journal_mode(wal)&_pragma=synchronous(full)"))
	if err != nil {
		return nil, err
	}
	if _, err := db.Exec("CREATE TABLE chunks (id TEXT, number INTEGER, data BLOB, PRIMARY KEY (id, number))"); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	b := before{db}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /api/entry", answerID(b.upload))
	mux.HandleFunc("GET /{link}", b.download)
	mux.HandleFunc("DELETE /api/entry/{id}", func(w http.ResponseWriter, r *http.Request) {
		if _, err := db.Exec("DELETE FROM chunks WHERE id = ?; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)", r.PathValue("id")); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	})
	return mux, nil
}

type before struct{ db *sql.DB }

func (b before) upload(r *http.Request, id string) error {
	if err := r.ParseMultipartForm(32 << 20); err != nil {
		return err
	}
	file, _, err := r.FormFile("file")
	if err != nil {
		return err
	}
	defer file.Close()
	tx, err := b.db.Begin()
	if err != nil {
		return err
	}
	defer tx.Rollback()
	buf := make([]byte, beforeChunk)
	for number := 0; ; number++ {
		n, err := io.ReadFull(file, buf)
		if err == io.EOF {
			return tx.Commit()
		} else if err != nil && err != io.ErrUnexpectedEOF {
			return err
		}
		if _, err := tx.Exec("INSERT INTO chunks VALUES (?, ?, ?)", id, number, buf[:n]); err != nil {
			return err
		}
	}
}

// download leaves a failure for the client to find, as a body that is short.
func (b before) download(w http.ResponseWriter, r *http.Request) {
	rows, err := b.db.Query("SELECT data FROM chunks WHERE id = ? AND number >= 0 ORDER BY number", linkID(r))
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	defer rows.Close()
	for rows.Next() {
		var data sql.RawBytes
		if rows.Scan(&data) != nil {
			return
		}
		if _, err := w.Write(data); err != nil {
			return
		}
	}
}

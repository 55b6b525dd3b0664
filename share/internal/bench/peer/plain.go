// Package peer holds the servers that headroom-share is measured against. Both answer only after an fsync, as it does.
package peer

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

// Plain copies each request's body to a file in dir, and serves it with sendfile. It parses no form and takes no hash.
func Plain(dir string) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /api/entry", answerID(func(r *http.Request, id string) error {
		file, err := os.Create(filepath.Join(dir, id))
		if err != nil {
			return err
		}
		defer file.Close()
		folder, err := os.Open(dir)
		if err != nil {
			return err
		}
		defer folder.Close()
		// Hiding the file's ReadFrom lets the larger buffer be used.
		_, err = io.CopyBuffer(struct{ io.Writer }{file}, r.Body, make([]byte, 1<<20))
		return errors.Join(err, file.Sync(), folder.Sync())
	}))
	mux.HandleFunc("GET /{link}", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, filepath.Join(dir, filepath.Base(linkID(r))))
	})
	return mux
}

func linkID(r *http.Request) string { return strings.TrimPrefix(r.PathValue("link"), "-") }

func answerID(store func(r *http.Request, id string) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		id := rand.Text()
		if err := store(r, id); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		fmt.Fprintf(w, `{"id":%q}`, id)
	}
}

// Wholeform takes uploads as the file-sharing server did before its fix, with
// ParseMultipartForm. It has that fault alone: it stores files, not rows in SQLite.
package main

import (
	"io"
	"log"
	"net/http"
	"os"
)

func main() {
	http.HandleFunc("POST /api/entry", func(w http.ResponseWriter, r *http.Request) {
		if err := upload(r); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	})
	log.Fatal(http.ListenAndServe("127.0.0.1:4001", nil))
}

func upload(r *http.Request) error {
	if err := r.ParseMultipartForm(32 << 20); err != nil {
		return err
	}
	file, _, err := r.FormFile("file")
	if err != nil {
		return err
	}
	defer file.Close()
	stored, err := os.CreateTemp("", "entry")
	if err != nil {
		return err
	}
	defer stored.Close()
	if _, err := io.Copy(stored, file); err != nil {
		return err
	}
	return stored.Sync()
}

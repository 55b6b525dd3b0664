package main

import (
	"encoding/json"
	"log/slog"
	"net/http"
)

// With this file the server does what most do: it speaks JSON, and logs through slog.
func init() {
	http.HandleFunc("POST /echo", func(w http.ResponseWriter, r *http.Request) {
		var value any
		err := json.NewDecoder(r.Body).Decode(&value)
		if err == nil {
			err = json.NewEncoder(w).Encode(value)
		}
		slog.Info("echo", "error", err)
	})
}

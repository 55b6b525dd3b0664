package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io"
	"net/http"
	"path"
	"time"

	"github.com/headroom/headroom/share/internal/store"
)

//go:embed static
var staticFiles embed.FS

// assetTypes overrides the system's table, which on some machines calls a script plain text.
var assetTypes = map[string]string{".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml"}

func serveAsset(w http.ResponseWriter, r *http.Request) error {
	name := r.PathValue("name")
	content, err := staticFiles.ReadFile("static/" + name)
	if err != nil {
		return store.ErrNotFound
	}
	w.Header().Set("Content-Type", assetTypes[path.Ext(name)])
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", fmt.Sprintf(`"%.8x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	return nil
}

func serveRobots(w http.ResponseWriter, _ *http.Request) error {
	io.WriteString(w, "User-agent: *\nDisallow: /\n")
	return nil
}

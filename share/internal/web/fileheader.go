package web

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"mime"
	"net/http"
	"net/url"
	"path"
	"strings"
	"unicode"

	"github.com/headroom/headroom/share/internal/store"
)

const genericType = "application/octet-stream"

func fileHeader(e store.Entry) http.Header {
	h := http.Header{}
	contentType := servedType(e)
	h.Set("Content-Type", contentType)
	h.Set("Content-Disposition", disposition(e))
	h.Set("Content-Security-Policy", filePolicy(contentType))
	h.Set("ETag", `"`+e.SHA256+`"`)
	if sum, err := hex.DecodeString(e.SHA256); err == nil {
		h.Set("Repr-Digest", "sha-256=:"+base64.StdEncoding.EncodeToString(sum)+":")
	}
	if e.PassphraseHash == "" && !e.OwnerOnly && e.MaxDownloads == 0 {
		h.Set("Cache-Control", "private, no-cache") // a cache must ask, so that the link stops when it expires
	}
	return h
}

// filePolicy allows no script, and gives a file an origin that is not ours. Audio and video keep ours, since the
// browser's player fetches the file again, which it cannot do from no origin.
func filePolicy(contentType string) string {
	kind, _, _ := mime.ParseMediaType(contentType)
	media := strings.HasPrefix(kind, "video/") || strings.HasPrefix(kind, "audio/") || kind == "application/ogg"
	if media && !strings.HasSuffix(kind, "+xml") { // a browser shows any +xml as a document
		return "sandbox allow-same-origin"
	}
	return "sandbox"
}

// mediaTypes are those that Go's own table lacks or takes for audio alone. A container may have no other.
var mediaTypes = map[string]string{
	".webm": "video/webm", ".mkv": "video/x-matroska", ".mov": "video/quicktime", ".m4v": "video/mp4", ".aac": "audio/aac",
}

func servedType(e store.Entry) string {
	contentType := cleanType(e.ContentType)
	if contentType == "" || strings.EqualFold(contentType, genericType) {
		extension := strings.ToLower(path.Ext(e.Name))
		contentType = cmp.Or(mediaTypes[extension], mime.TypeByExtension(extension), genericType)
	}
	// A browser takes text with no charset for Windows-1252. XML names its own, and a BOM wins over this one.
	kind, params, _ := mime.ParseMediaType(contentType)
	text := strings.HasPrefix(kind, "text/") || strings.HasSuffix(kind, "json") || strings.HasSuffix(kind, "javascript")
	if text && params["charset"] == "" && !strings.HasSuffix(kind, "xml") {
		params["charset"] = "utf-8"
		return mime.FormatMediaType(kind, params)
	}
	return contentType
}

// disposition has PicoShare's form, with no type, where that can carry the name. curl reads only filename, as raw
// bytes, and browsers prefer filename*.
func disposition(e store.Entry) string {
	name := strings.Map(func(c rune) rune {
		if unicode.IsControl(c) {
			return '_'
		}
		return c
	}, e.Name)
	value := `filename="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(name) + `"`
	plain := !strings.ContainsFunc(name, func(c rune) bool { return c > unicode.MaxASCII || strings.ContainsRune(`"\%`, c) })
	if !plain {
		value += "; filename*=UTF-8''" + strings.ReplaceAll(url.QueryEscape(name), "+", "%20")
	}
	switch {
	case e.MaxDownloads > 0:
		return "attachment; " + value // showing it and then saving it would cost two downloads
	case !plain:
		return "inline; " + value
	}
	return value
}

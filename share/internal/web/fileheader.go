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
	h.Set("Content-Type", servedType(e))
	h.Set("Content-Disposition", disposition(e))
	h.Set("Content-Security-Policy", "sandbox") // no script, and an origin that is not ours
	h.Set("ETag", `"`+e.SHA256+`"`)
	if sum, err := hex.DecodeString(e.SHA256); err == nil {
		h.Set("Repr-Digest", "sha-256=:"+base64.StdEncoding.EncodeToString(sum)+":")
	}
	if e.PassphraseHash == "" && !e.OwnerOnly && e.MaxDownloads == 0 {
		h.Set("Cache-Control", "private, no-cache") // a cache must ask, so that the link stops when it expires
	}
	return h
}

func servedType(e store.Entry) string {
	if stored := cleanType(e.ContentType); stored != "" && !strings.EqualFold(stored, genericType) {
		return stored
	}
	return cmp.Or(mime.TypeByExtension(path.Ext(e.Name)), genericType)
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

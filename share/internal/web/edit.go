package web

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"time"

	"github.com/headroom/headroom/share/internal/store"
)

// An entryEdit changes what it names, and keeps the rest.
type entryEdit struct {
	Filename     *string `json:"filename"`
	Expiration   *string `json:"expiration"`
	Lifetime     string  `json:"lifetime"`
	Note         *string `json:"note"`
	Passphrase   *string `json:"passphrase"`
	OwnerOnly    *bool   `json:"ownerOnly"`
	MaxDownloads *int64  `json:"maxDownloads"`

	// The rest of [entryJSON], which can be sent back and cannot be changed.
	HasPassphrase                                           bool
	ID, URL, ContentType, Size, SHA256, Uploaded, Downloads json.RawMessage
}

// readEdit gives a request that has only PicoShare's fields its meaning there: all three are replaced, so an absent
// expiry is never. It still cannot take a file's protection off.
func readEdit(r *http.Request) (in entryEdit, err error) {
	var body json.RawMessage
	if err := readJSON(r, &body); err != nil {
		return in, err
	}
	var pico struct{ Filename, Expiration, Note string }
	if decodeStrictly(body, &pico) == nil {
		return entryEdit{Filename: &pico.Filename, Expiration: &pico.Expiration, Note: &pico.Note}, nil
	}
	err = decodeStrictly(body, &in)
	return in, err
}

func (s *Server) editEntry(_ http.ResponseWriter, r *http.Request) error {
	in, err := readEdit(r)
	if err != nil {
		return err
	}
	next, err := s.store.Entry(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	if err := in.parse(&next, s.config.Now()); err != nil {
		return err
	}
	// Only what was named, since another request may have changed the rest meanwhile.
	_, err = s.store.UpdateEntry(r.Context(), next.ID, func(e *store.Entry) {
		if in.Filename != nil {
			e.Name = next.Name
		}
		if in.Note != nil {
			e.Note = next.Note
		}
		if in.hasExpiry() {
			e.Expires = next.Expires
		}
		if in.Passphrase != nil {
			e.PassphraseHash = next.PassphraseHash
		}
		e.OwnerOnly = *cmp.Or(in.OwnerOnly, &e.OwnerOnly)
		e.MaxDownloads = *cmp.Or(in.MaxDownloads, &e.MaxDownloads)
	})
	return err
}

func (in entryEdit) hasExpiry() bool { return in.Expiration != nil || in.Lifetime != "" }

func (in entryEdit) parse(e *store.Entry, now time.Time) (err error) {
	if in.Filename != nil {
		if e.Name, err = parseName(*in.Filename); err != nil {
			return err
		}
	}
	if in.Note != nil {
		if e.Note, err = parseText("note", *in.Note, maxNoteBytes); err != nil {
			return err
		}
	}
	if in.hasExpiry() {
		if e.Expires, err = in.expiry(e.Expires, now); err != nil {
			return err
		}
	}
	if in.MaxDownloads != nil && *in.MaxDownloads < 0 {
		return badInput("maxDownloads is %d. Send a whole number, or 0 for no limit.", *in.MaxDownloads)
	}
	if in.Passphrase != nil {
		e.PassphraseHash, err = hashPassphrase(*in.Passphrase)
	} else if in.HasPassphrase && e.PassphraseHash == "" {
		return badInput("hasPassphrase cannot be set. Send the passphrase itself, in the field passphrase.")
	}
	return err
}

func (in entryEdit) expiry(present, now time.Time) (time.Time, error) {
	expiration := *cmp.Or(in.Expiration, new(string))
	// A file can be renamed in its last hour, when its expiry would be refused as a new one.
	if sent, err := time.Parse(time.RFC3339, expiration); err == nil && in.Lifetime == "" && !present.IsZero() && sent.Unix() == present.Unix() {
		return present, nil
	}
	expires, _, err := requestedExpiry(url.Values{"expiration": {expiration}, "lifetime": {in.Lifetime}}, now)
	return expires.from(now), err
}

package web

import (
	"net/http"
	"net/url"
	"time"

	"github.com/headroom/headroom/share/internal/store"
)

// entryJSON can be sent back to PUT as it is.
type entryJSON struct {
	ID            string    `json:"id"`
	URL           string    `json:"url"`
	Filename      string    `json:"filename"`
	ContentType   string    `json:"contentType"`
	Size          int64     `json:"size"`
	SHA256        string    `json:"sha256"`
	Note          string    `json:"note"`
	Uploaded      time.Time `json:"uploaded"`
	Expiration    time.Time `json:"expiration,omitzero"`
	HasPassphrase bool      `json:"hasPassphrase"`
	OwnerOnly     bool      `json:"ownerOnly"`
	MaxDownloads  int64     `json:"maxDownloads"`
	Downloads     int64     `json:"downloads"`
}

func (s *Server) entryJSON(r *http.Request, e store.Entry) entryJSON {
	return entryJSON{
		ID: e.ID, URL: s.origin(r) + "/-" + e.ID, Filename: e.Name, ContentType: servedType(e), Size: e.Size, SHA256: e.SHA256,
		Note: e.Note, Uploaded: e.Uploaded, Expiration: e.Expires, HasPassphrase: e.PassphraseHash != "",
		OwnerOnly: e.OwnerOnly, MaxDownloads: e.MaxDownloads, Downloads: e.Downloads,
	}
}

func (s *Server) getEntry(w http.ResponseWriter, r *http.Request) error {
	entry, err := s.store.Entry(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	return writeJSON(w, s.entryJSON(r, entry))
}

func (s *Server) listEntries(w http.ResponseWriter, r *http.Request) error {
	page, err := requestedPage(r)
	if err != nil {
		return err
	}
	entries, total, err := s.store.Entries(r.Context(), page)
	if err != nil {
		return err
	}
	list := make([]entryJSON, len(entries))
	for i, e := range entries {
		list[i] = s.entryJSON(r, e)
	}
	return writeJSON(w, map[string]any{"entries": list, "total": total})
}

// An entryEdit replaces PicoShare's fields, and keeps each of the others that it leaves out: so a script written for
// PicoShare cannot take a file's protection off.
type entryEdit struct {
	Filename     string  `json:"filename"`
	Expiration   string  `json:"expiration"`
	Lifetime     string  `json:"lifetime"`
	Note         string  `json:"note"`
	Passphrase   *string `json:"passphrase"`
	OwnerOnly    *bool   `json:"ownerOnly"`
	MaxDownloads *int64  `json:"maxDownloads"`
}

func (s *Server) editEntry(_ http.ResponseWriter, r *http.Request) error {
	var in entryEdit
	if err := readJSON(r, &in); err != nil {
		return err
	}
	next, err := s.store.Entry(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	if err := in.parse(&next, s.config.Now()); err != nil {
		return err
	}
	_, err = s.store.UpdateEntry(r.Context(), next.ID, func(e *store.Entry) {
		e.Name, e.Note, e.Expires = next.Name, next.Note, next.Expires
		if in.Passphrase != nil {
			e.PassphraseHash = next.PassphraseHash
		}
		if in.OwnerOnly != nil {
			e.OwnerOnly = *in.OwnerOnly
		}
		if in.MaxDownloads != nil {
			e.MaxDownloads = *in.MaxDownloads
		}
	})
	return err
}

func (in entryEdit) parse(e *store.Entry, now time.Time) (err error) {
	if e.Name, err = parseName(in.Filename); err != nil {
		return err
	}
	if e.Note, err = parseText("note", in.Note, maxNoteBytes); err != nil {
		return err
	}
	if !in.keepsExpiry(*e) {
		expires, _, err := requestedExpiry(url.Values{"expiration": {in.Expiration}, "lifetime": {in.Lifetime}}, now)
		if err != nil {
			return err
		}
		e.Expires = expires.from(now)
	}
	if in.MaxDownloads != nil && *in.MaxDownloads < 0 {
		return badInput("maxDownloads is %d. Send a whole number, or 0 for no limit.", *in.MaxDownloads)
	}
	if in.Passphrase != nil {
		e.PassphraseHash, err = hashPassphrase(*in.Passphrase)
	}
	return err
}

// keepsExpiry lets a file be renamed in its last hour, when its expiry would be refused as a new one.
func (in entryEdit) keepsExpiry(e store.Entry) bool {
	sent, err := time.Parse(time.RFC3339, in.Expiration)
	return err == nil && in.Lifetime == "" && !e.Expires.IsZero() && sent.Unix() == e.Expires.Unix()
}

func (s *Server) deleteEntry(_ http.ResponseWriter, r *http.Request) error {
	return s.store.DeleteEntry(r.Context(), r.PathValue("id"))
}

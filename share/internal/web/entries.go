package web

import (
	"net/http"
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

func (s *Server) deleteEntry(_ http.ResponseWriter, r *http.Request) error {
	return s.store.DeleteEntry(r.Context(), r.PathValue("id"))
}

package web

import (
	"net/http"
	"time"

	"github.com/headroom/headroom/share/internal/store"
)

const leastFileLimit = 1 << 20

type guestLinkRequest struct {
	Label        string `json:"label"`
	Expiration   string `json:"urlExpirationTime"`
	FileLifetime string `json:"fileLifetime"`
	MaxFileBytes *int64 `json:"maxFileBytes"`
	MaxUploads   *int64 `json:"maxFileUploads"`
}

func (in guestLinkRequest) parse(now time.Time) (link store.GuestLink, err error) {
	if link.Label, err = parseText("label", in.Label, maxLabelBytes); err != nil {
		return link, err
	}
	if link.Expires, err = parseTime("urlExpirationTime", in.Expiration, now); err != nil {
		return link, err
	}
	if link.FileLifetime, err = parseLifetime("fileLifetime", in.FileLifetime, day); err != nil {
		return link, err
	}
	if in.MaxFileBytes != nil {
		if link.MaxFileBytes = *in.MaxFileBytes; link.MaxFileBytes < leastFileLimit {
			return link, badInput("maxFileBytes is %d. Send at least %d (1 MiB), or null for no limit.", link.MaxFileBytes, leastFileLimit)
		}
	}
	if in.MaxUploads != nil {
		if link.MaxUploads = *in.MaxUploads; link.MaxUploads < 1 {
			return link, badInput("maxFileUploads is %d. Send at least 1, or null for no limit.", link.MaxUploads)
		}
	}
	return link, nil
}

func (s *Server) createGuestLink(w http.ResponseWriter, r *http.Request) error {
	var in guestLinkRequest
	if err := readJSON(r, &in); err != nil {
		return err
	}
	link, err := in.parse(s.config.Now())
	if err != nil {
		return err
	}
	if link, err = s.store.CreateGuestLink(r.Context(), link); err != nil {
		return err
	}
	return writeID(w, link.ID)
}

func (s *Server) deleteGuestLink(_ http.ResponseWriter, r *http.Request) error {
	return s.store.DeleteGuestLink(r.Context(), r.PathValue("id"))
}

func (s *Server) switchGuestLink(disabled bool) handlerFunc {
	return func(w http.ResponseWriter, r *http.Request) error {
		if err := s.store.SetGuestLinkDisabled(r.Context(), r.PathValue("id"), disabled); err != nil {
			return err
		}
		w.WriteHeader(http.StatusNoContent)
		return nil
	}
}

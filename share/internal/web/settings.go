package web

import (
	"net/http"

	"github.com/headroom/headroom/share/internal/store"
)

const maxDefaultDays = 3650

func (s *Server) saveSettings(_ http.ResponseWriter, r *http.Request) error {
	var in struct {
		Days  int  `json:"defaultExpirationDays"`
		Never bool `json:"defaultNeverExpire"`
	}
	if err := readJSON(r, &in); err != nil {
		return err
	}
	if in.Days < 1 || in.Days > maxDefaultDays {
		if !in.Never {
			return badInput("defaultExpirationDays is %d. Send 1 to %d, or set defaultNeverExpire.", in.Days, maxDefaultDays)
		}
		old, err := s.store.Settings(r.Context())
		if err != nil {
			return err
		}
		in.Days = old.DefaultExpirationDays
	}
	return s.store.SetSettings(r.Context(), store.Settings{DefaultExpirationDays: in.Days, DefaultNeverExpire: in.Never})
}

func (s *Server) settingsPage(r *http.Request) (view, error) {
	settings, err := s.store.Settings(r.Context())
	return view{Template: "settings", Title: "Settings", Data: settings}, err
}

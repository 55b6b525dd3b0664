package web

import (
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/headroom/headroom/share/internal/store"
)

// An uploadForm is what the owner's and the guest's upload pages share.
type uploadForm struct {
	Endpoint  string
	Lifetimes []time.Duration // 0 is never
	Chosen    time.Duration
	Link      *store.GuestLink // nil for the owner
}

// lifetimes lists the usual choices with one more, in order.
func lifetimes(with time.Duration) []time.Duration {
	choices := []time.Duration{10 * time.Minute, time.Hour, day, 7 * day, 30 * day, 365 * day}
	if with != 0 && !slices.Contains(choices, with) {
		choices = append(choices, with)
		slices.Sort(choices)
	}
	return append(choices, 0)
}

func (s *Server) uploadPage(r *http.Request) (view, error) {
	settings, err := s.store.Settings(r.Context())
	chosen := defaultLifetime(settings)
	return view{Template: "upload", Title: "Upload", Data: uploadForm{Endpoint: resumablePath, Lifetimes: lifetimes(chosen), Chosen: chosen}}, err
}

func (s *Server) guestPage(w http.ResponseWriter, r *http.Request) error {
	link, err := s.activeGuestLink(r.Context(), r.PathValue("id"))
	if errors.Is(err, store.ErrLinkInactive) {
		answer := s.explain(err)
		answer.status = http.StatusGone // nothing that a guest could log in with would help
		return s.renderRefusal(w, answer)
	}
	if err != nil {
		return err
	}
	form := uploadForm{Endpoint: "/api/guest/" + link.ID + "/uploads", Lifetimes: lifetimes(link.FileLifetime), Chosen: link.FileLifetime, Link: &link}
	form.Lifetimes = form.Lifetimes[:slices.Index(form.Lifetimes, link.FileLifetime)+1]
	return s.render(w, http.StatusOK, view{Template: "upload", Title: "Send files", Data: form})
}

func (s *Server) filesPage(r *http.Request) (view, error) {
	files, err := fetchList(r, func(p store.Page) ([]store.Entry, int, error) { return s.store.Entries(r.Context(), p) })
	return view{Template: "files", Title: "Files", Data: files}, err
}

func (s *Server) filePage(template string) func(*http.Request) (view, error) {
	return func(r *http.Request) (view, error) {
		entry, err := s.store.Entry(r.Context(), r.PathValue("id"))
		return view{Template: template, Title: entry.Name, Section: "files", Data: entry}, err
	}
}

func (s *Server) downloadsPage(r *http.Request) (view, error) {
	entry, err := s.store.Entry(r.Context(), r.PathValue("id"))
	if err != nil {
		return view{}, err
	}
	unique := r.URL.Query().Get("unique") == "true"
	history, err := fetchList(r, func(p store.Page) ([]store.Download, int, error) {
		return s.store.Downloads(r.Context(), entry.ID, unique, p)
	})
	data := struct {
		store.Entry
		History list[store.Download]
		Unique  bool
	}{entry, history, unique}
	return view{Template: "file-downloads", Title: entry.Name, Section: "files", Data: data}, err
}

func (s *Server) guestLinksPage(r *http.Request) (view, error) {
	links, err := fetchList(r, func(p store.Page) ([]store.GuestLink, int, error) { return s.store.GuestLinks(r.Context(), p) })
	return view{Template: "guest-links", Title: "Guest links", Data: links}, err
}

func (s *Server) newGuestLinkPage(*http.Request) (view, error) {
	return view{Template: "guest-link-new", Title: "New guest link", Section: "guest-links"}, nil
}

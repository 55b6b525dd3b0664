package web

import (
	"bytes"
	"embed"
	"errors"
	"html/template"
	"net/http"
	"sync"
	"time"
)

const pagesAtOnce = 8

//go:embed templates
var templateFiles embed.FS

// templates are parsed at the first page, which a server that only scripts use never shows.
var templates = sync.OnceValues(func() (*template.Template, error) {
	return template.New("").Funcs(templateFuncs).ParseFS(templateFiles, "templates/*.html")
})

// A view is a page and what it shows.
type view struct {
	Template string
	Title    string
	Section  string // the entry of the menu to mark, if that is not Template
	Data     any

	Owner  bool
	Base   string // what every path of ours starts with
	Origin string // with Base
	Now    time.Time
}

func (s *Server) render(w http.ResponseWriter, status int, v view) error {
	all, err := templates()
	if err != nil {
		return err
	}
	v.Base, v.Now = s.config.BasePath, s.config.Now()
	var page bytes.Buffer
	if err := all.ExecuteTemplate(&page, v.Template+".html", v); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	w.Write(page.Bytes())
	return nil
}

func (s *Server) renderRefusal(w http.ResponseWriter, answer refusal) error {
	title := "Not available"
	if answer.status >= http.StatusInternalServerError {
		title = "Something went wrong"
	}
	return s.render(w, answer.status, view{Template: "refusal", Title: title, Data: answer.text})
}

var loginView = view{Template: "login", Title: "Log in"}

// ownerPage shows others the login form at the same address, so that logging in leads where they wanted to go.
func (s *Server) ownerPage(page func(*http.Request) (view, error)) handlerFunc {
	return func(w http.ResponseWriter, r *http.Request) error {
		err := s.authenticate(r)
		switch {
		case errors.Is(err, errNotLoggedIn) && r.URL.Path == "/":
			return s.render(w, http.StatusOK, loginView) // monitors ask for this page
		case errors.Is(err, errNotLoggedIn):
			return s.render(w, http.StatusUnauthorized, loginView)
		case err != nil:
			return err
		}
		select {
		case s.rendering <- struct{}{}:
			defer func() { <-s.rendering }()
		case <-r.Context().Done():
			return r.Context().Err()
		}
		v, err := page(r)
		if err != nil {
			return err
		}
		v.Owner, v.Origin = true, s.origin(r)
		return s.render(w, http.StatusOK, v)
	}
}

func (s *Server) loginPage(w http.ResponseWriter, r *http.Request) error {
	if s.authenticate(r) == nil {
		s.redirect(w, r, "/")
		return nil
	}
	return s.render(w, http.StatusOK, loginView)
}

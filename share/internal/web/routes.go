package web

import (
	"net/http"
	"strings"
	"time"

	"github.com/headroom/headroom/httpcompress"
	"github.com/headroom/headroom/share/internal/web/serve"
)

const (
	healthPath = "/healthz"
	pagePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// A handlerFunc leaves the answer to a failure to its caller. It returns no error once it has begun its own.
type handlerFunc func(http.ResponseWriter, *http.Request) error

func (s *Server) routes() (http.Handler, error) {
	mux := http.NewServeMux()
	s.routeAPI(mux)
	s.routePages(mux)
	if err := s.routeResumable(mux); err != nil {
		return nil, err
	}
	link := s.admitted(s.handle(s.serveLink))
	routed := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A pattern cannot match part of a segment.
		if strings.HasPrefix(r.URL.Path, "/-") || strings.HasPrefix(r.URL.Path, "/!") {
			link.ServeHTTP(w, r)
		} else {
			mux.ServeHTTP(w, r)
		}
	})
	return withSafeHeaders(s.underBasePath(s.watchBodies(http.NewCrossOriginProtection().Handler(routed)))), nil
}

func (s *Server) routeAPI(mux *http.ServeMux) {
	mux.Handle("POST /api/entry", s.admitted(s.handle(s.ownerOnly(s.uploadAsOwner))))
	mux.Handle("POST /api/guest/{id}", s.admitted(s.handle(s.uploadAsGuest)))
	for pattern, h := range map[string]handlerFunc{
		"GET " + healthPath: s.health,
		"POST /api/auth":    s.logIn,
		"DELETE /api/auth":  s.logOut,

		"GET /api/entries":                  s.ownerOnly(s.listEntries),
		"GET /api/entry/{id}":               s.ownerOnly(s.getEntry),
		"PUT /api/entry/{id}":               s.ownerOnly(s.editEntry),
		"DELETE /api/entry/{id}":            s.ownerOnly(s.deleteEntry),
		"POST /api/guest-links":             s.ownerOnly(s.createGuestLink),
		"DELETE /api/guest-links/{id}":      s.ownerOnly(s.deleteGuestLink),
		"PUT /api/guest-links/{id}/enable":  s.ownerOnly(s.switchGuestLink(false)),
		"PUT /api/guest-links/{id}/disable": s.ownerOnly(s.switchGuestLink(true)),
		"PUT /api/settings":                 s.ownerOnly(s.saveSettings),
	} {
		mux.Handle(pattern, s.handle(h))
	}
}

func (s *Server) routePages(mux *http.ServeMux) {
	for path, h := range map[string]handlerFunc{
		"/static/{name}": serveAsset,
		"/robots.txt":    serveRobots,
		"/login":         s.loginPage,
		"/g/{id}":        s.guestPage,

		"/{$}":                       s.ownerPage(s.uploadPage),
		"/files":                     s.ownerPage(s.filesPage),
		"/files/{id}/info":           s.ownerPage(s.filePage("file-info")),
		"/files/{id}/edit":           s.ownerPage(s.filePage("file-edit")),
		"/files/{id}/confirm-delete": s.ownerPage(s.filePage("file-delete")),
		"/files/{id}/downloads":      s.ownerPage(s.downloadsPage),
		"/guest-links":               s.ownerPage(s.guestLinksPage),
		"/guest-links/new":           s.ownerPage(s.newGuestLinkPage),
		"/settings":                  s.ownerPage(s.settingsPage),
		"/information":               s.ownerPage(s.informationPage),
		"/memory":                    s.ownerPage(s.memoryPage),
	} {
		mux.Handle("GET "+path, httpcompress.Handler(s.handle(h)))
	}
}

// watchBodies leaves uploads in pieces to tusd, which sets the same deadline and must be able to end a read early.
func (s *Server) watchBodies(next http.Handler) http.Handler {
	watched := serve.WatchBody(next, s.config.Idle)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Tus-Resumable") == "" || !isResumablePath(r.URL.Path) {
			watched.ServeHTTP(w, r)
			return
		}
		if r.Body != http.NoBody {
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(s.config.Idle)) // for a refusal before tusd
		}
		next.ServeHTTP(w, r)
	})
}

func withSafeHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", pagePolicy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin") // an address here is a secret
		h.Set("X-Robots-Tag", "noindex")
		h.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

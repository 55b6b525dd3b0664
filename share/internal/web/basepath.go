package web

import (
	"net/http"
	"strings"
)

// underBasePath takes the base path off a request that has it. One that lacks it is served too: it comes from a proxy
// that has taken it off, or from a health check beside the proxy.
func (s *Server) underBasePath(next http.Handler) http.Handler {
	base := s.config.BasePath
	if base == "" {
		return next
	}
	stripped := http.StripPrefix(base, next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == base:
			http.Redirect(w, r, base+"/", http.StatusTemporaryRedirect)
		case strings.HasPrefix(r.URL.Path, base+"/"):
			stripped.ServeHTTP(w, r)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// redirect sends a browser on to one of our paths.
func (s *Server) redirect(w http.ResponseWriter, r *http.Request, path string) {
	http.Redirect(w, r, s.config.BasePath+path, http.StatusSeeOther)
}

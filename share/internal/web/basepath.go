package web

import "net/http"

// underBasePath takes the base path off a request that has it. One that lacks it is served too: it comes from a proxy
// that has taken it off, or from a health check beside the proxy.
func (s *Server) underBasePath(next http.Handler) http.Handler {
	base := s.config.BasePath
	if base == "" {
		return next
	}
	// This mux cleans a path while it still has the base, so that the redirect does not lead to another program.
	mux := http.NewServeMux()
	mux.Handle(base+"/", http.StripPrefix(base, next))
	mux.Handle("/", next)
	return mux
}

// redirect sends a browser on to one of our paths.
func (s *Server) redirect(w http.ResponseWriter, r *http.Request, path string) {
	http.Redirect(w, r, s.config.BasePath+path, http.StatusSeeOther)
}

package httpmem

import (
	"net/http"
	"strings"

	"github.com/headroom/headroom/internal/gate"
)

const (
	guessedSegments = 6
	longestWord     = 24
	longestGuess    = len("OPTIONS ") + guessedSegments*(1+longestWord) + len("/...")
)

func (a *admission) routeOf(r *http.Request) *gate.Route {
	if a.route != nil {
		if name := a.route(r); name != "" {
			return gate.Process.Route(name)
		}
	}
	pattern := r.Pattern
	if a.mux != nil {
		if _, pattern = a.mux.Handler(r); pattern == "" {
			return gate.Process.Route(unmatched)
		}
	}
	// A pattern for a whole tree often leads to another router.
	if pattern != "" && !strings.HasSuffix(pattern, "/") && !strings.HasSuffix(pattern, "*") {
		return gate.Process.Route(pattern)
	}
	var guess [longestGuess]byte
	for _, segments := range [...]int{guessedSegments, 1} {
		if route := gate.Process.GuessedRoute(guessRoute(guess[:0], r, segments)); route != nil {
			return route
		}
	}
	return gate.Process.OtherRoute()
}

// unmatched names the route of requests that a mux answers itself, with 404 or 405.
const unmatched = "(unmatched)"

// guessRoute appends the method and so many segments of the path. A segment that may be an ID or a secret becomes "*".
func guessRoute(name []byte, r *http.Request, segments int) []byte {
	switch r.Method {
	case "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "CONNECT":
		name = append(append(name, r.Method...), ' ')
	default:
		name = append(name, "* "...)
	}
	start := len(name)
	for segment := range strings.SplitSeq(r.URL.Path, "/") {
		switch {
		case segment == "":
			continue
		case segments == 0:
			return append(name, "/..."...)
		case !isWord(segment):
			segment = "*"
		}
		name, segments = append(append(name, '/'), segment...), segments-1
	}
	if len(name) == start {
		return append(name, '/')
	}
	return name
}

// isWord reports a segment such as "users", "getReport", "export.csv" or "v2".
func isWord(segment string) bool {
	if len(segment) > longestWord {
		return false
	}
	digits, capitals := 0, 0
	for i := range len(segment) {
		switch c := segment[i]; {
		case 'a' <= c && c <= 'z', c == '-', c == '_', c == '.':
		case 'A' <= c && c <= 'Z':
			capitals++
		case '0' <= c && c <= '9' && i > 0:
			digits++
		default:
			return false
		}
	}
	return digits <= 1 && capitals <= 1+len(segment)/6
}

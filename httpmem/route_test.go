package httpmem

import (
	"net/http"
	"net/url"
	"testing"
	"unicode/utf8"

	"github.com/headroom/headroom/internal/gate"
)

func request(method, path string) *http.Request {
	return &http.Request{Method: method, URL: &url.URL{Path: path}}
}

func TestAGuessKeepsWordsAndHidesIDs(t *testing.T) {
	for path, want := range map[string]string{
		"":                           "GET /",
		"//api/v2/users/42/":         "GET /api/v2/users/*",
		"/getReport/export.csv":      "GET /getReport/export.csv",
		"/files/xK9fQ2mZ7p/download": "GET /files/*/download",
		"/u/a@example.com/<b>/é":     "GET /u/*/*/*",
		"/a/b/c/d/e/f/g/h":           "GET /a/b/c/d/e/f/...",
	} {
		if got := string(guessRoute(nil, request("GET", path), guessedSegments)); got != want {
			t.Errorf("%q: got %q, want %q", path, got, want)
		}
	}
}

func FuzzGuessRoute(f *testing.F) {
	f.Add("OPTIONS", "/a/\xff//b")
	f.Fuzz(func(t *testing.T, method, path string) {
		if got := guessRoute(nil, request(method, path), guessedSegments); len(got) > longestGuess || !utf8.Valid(got) {
			t.Errorf("%q", got)
		}
	})
}

func TestARouteIsItsNameOrElseItsPatternOrElseAGuess(t *testing.T) {
	mux := http.NewServeMux()
	mux.Handle("GET /users/{name}", http.NotFoundHandler())
	mux.Handle("/tree/", http.NotFoundHandler())
	routeOf := func(h http.Handler, r *http.Request) *gate.Route {
		h.(*admission).routeOf(r)
		return h.(*admission).routeOf(r)
	}
	under := request("GET", "/users/ann")
	under.Pattern = "GET /users/{name}"
	named := Route(func(r *http.Request) string { return r.Method })
	for name, got := range map[string][]*gate.Route{
		"GET /users/{name}": {routeOf(Admit(mux), request("GET", "/users/bob")), routeOf(Middleware()(http.NotFoundHandler()), under)},
		"PUT":               {routeOf(Admit(mux, named), request("PUT", "/users/bob"))},
		unmatched:           {routeOf(Admit(mux), request("GET", "/junk")), routeOf(Admit(mux), request("PUT", "/users/bob"))},
		"GET /tree/leaf/*":  {routeOf(Admit(mux), request("GET", "/tree/leaf/1")), routeOf(Admit(mux, Route(func(*http.Request) string { return "" })), request("GET", "/tree/leaf/2"))},
	} {
		for i, route := range got {
			if route != gate.Process.Route(name) {
				t.Errorf("request %d is not of %q", i, name)
			}
		}
	}
}

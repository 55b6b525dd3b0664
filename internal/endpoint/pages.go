package endpoint

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// Layout tells from a URL's path where the server's root and its profiles are, and any other page that it names.
func Layout(path string) (root, profiles, other string) {
	for _, mark := range []string{"/debug/pprof", "/pprof"} {
		if root, _, ok := strings.Cut(path+"/", mark+"/"); ok {
			return root, root + mark, ""
		}
	}
	if root = strings.TrimSuffix(path, "/"); root != "" {
		other = path
	}
	root = strings.TrimSuffix(strings.TrimSuffix(root, "/metrics"), "/debug/vars")
	return root, root + "/debug/pprof", other
}

// PageRequest returns a GET of another page of the server at base, with base's credentials.
func PageRequest(ctx context.Context, base url.URL, path, query string) *http.Request {
	// The user's query may hold a token, but must not choose the form of a profile.
	theirs := base.Query()
	for _, name := range []string{"debug", "gc", "seconds"} {
		theirs.Del(name)
	}
	base.Path, base.RawPath, base.RawQuery = path, "", strings.Trim(query+"&"+theirs.Encode(), "&")
	return (&http.Request{Method: http.MethodGet, URL: &base, Header: http.Header{}}).WithContext(ctx)
}

// NoRedirect is the CheckRedirect of a client that takes a redirect for the answer.
func NoRedirect(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// A Status is an answer other than 200. It leaves out the server's own words, which may echo a credential.
type Status int

func (s Status) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the server answered %d %s", int(s), http.StatusText(int(s))))
}

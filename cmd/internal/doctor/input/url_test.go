package input

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

// liveRead reads a server of the test's own through a URL with credentials, which must not come out again.
func liveRead(t *testing.T, timeout time.Duration, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	defer server.Close()
	var notes string
	address := "http://ann:secret@" + server.Listener.Addr().String() + "/debug/pprof/heap?token=secret"
	facts, err := Read(t.Context(), []string{address}, Options{
		Interval: time.Nanosecond, Timeout: timeout, Progress: func(note string) { notes += note },
	})
	check(t, err)
	if all := fmt.Sprint(notes, *facts); strings.Contains(all, "secret") {
		t.Errorf("a credential is in %s", all)
	}
	return strings.ReplaceAll(outline(facts), server.URL+"/debug/pprof/", "")
}

func TestLiveSamplesTwice(t *testing.T) {
	got := liveRead(t, 0, func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "secret" || r.FormValue("token") != "secret" {
			t.Errorf("%s lacks the credentials", r.URL)
		}
		if !strings.HasPrefix(r.URL.Path, "/debug/pprof/") {
			http.NotFound(w, r)
			return
		}
		fmt.Fprintf(w, "goroutine profile: total 5\nHEADROOM=%s", r.FormValue("debug"))
	})
	if want := "heap#1:2=1 | goroutine#1:2=2 | heap#2:2=1 | goroutine#2:2=2"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAPageOfFiguresNeedsNoProfiles(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/metrics", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "HEADROOM=1") })
	server := httptest.NewServer(mux)
	defer server.Close()
	for path, told := range map[string]bool{"/metrics": false, "/debug/pprof": true} {
		facts, err := Read(t.Context(), []string{server.URL + path}, Options{Interval: time.Nanosecond})
		check(t, err)
		if got := outline(facts); strings.Contains(got, "404 Not Found") != told || !strings.Contains(got, "metrics#2") {
			t.Errorf("%s: got %s", path, got)
		}
	}
}

func TestLiveRefuses(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("a redirect to another server was followed")
	}))
	defer other.Close()
	for want, handler := range map[string]http.HandlerFunc{
		"another host": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, other.URL+"?secret", http.StatusFound)
		},
		"too many times": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.URL.String(), http.StatusFound) },
		"401":            func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "secret", http.StatusUnauthorized) },
		"128 MiB":        func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "999999999") },
	} {
		t.Run(want, func(t *testing.T) {
			if got := liveRead(t, 0, handler); !strings.Contains(got, want) {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestLiveGivesUp(t *testing.T) {
	got := liveRead(t, 20*time.Millisecond, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	if want := "heap: it took more than 20ms"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestLiveInvalidURLIsNotQuoted(t *testing.T) {
	for _, address := range []string{"http://ann:secret%zz@", "ftp://ann:secret@", "http:///secret@"} {
		facts, err := Read(t.Context(), []string{address}, Options{})
		check(t, err)
		if got := outline(facts); !strings.HasPrefix(got, "the URL: ") || strings.Contains(got, "secret") {
			t.Errorf("%s gave %s", address, got)
		}
	}
}

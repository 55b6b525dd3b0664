package web

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/cookiejar"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/headroom/headroom/share/internal/store"
	"github.com/headroom/headroom/share/internal/web/serve"
)

const (
	secret    = "correct horse"
	neverText = "2999-12-31T00:00:00Z"
	ownerPath = "/api/entry?expiration=" + neverText
)

// A site is a real server on loopback, over a real database, with a clock that a test can move.
type site struct {
	t       *testing.T
	url     string
	store   *store.Store
	skew    atomic.Int64
	between atomic.Pointer[func(http.ResponseWriter, *http.Request) bool] // sees each request first; true if it answered
	owner   client
	anyone  client
}

func newSite(t *testing.T, changes ...func(*Config)) *site {
	t.Helper()
	s := &site{t: t}
	config := Config{Secret: secret, Token: "script-token", Version: "v1.0.0", Now: s.now, Logger: slog.New(slog.NewTextHandler(t.Output(), nil))}
	for _, change := range changes {
		change(&config)
	}
	s.store = must(store.Open(t.Context(), filepath.Join(t.TempDir(), "store.db"), store.Options{Now: s.now}))
	server := must(New(t.Context(), s.store, config))
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	s.url = "http://" + listener.Addr().String()

	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() {
		ended <- serve.Run(ctx, listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if between := s.between.Load(); between == nil || !(*between)(w, r) {
				server.ServeHTTP(w, r)
			}
		}), serve.Options{Idle: time.Minute, Logger: slog.New(slog.DiscardHandler)})
	}()
	t.Cleanup(func() {
		stop()
		equal(t, "the server's end", <-ended, nil)
		s.store.Close()
	})
	s.anyone = client{site: s, http: &http.Client{Transport: &http.Transport{}}}
	s.owner = s.anyone.with("Authorization", "Bearer script-token")
	return s
}

func behindProxy(c *Config) { c.BehindProxy = true }

func (s *site) now() time.Time          { return time.Now().Add(time.Duration(s.skew.Load())) }
func (s *site) advance(d time.Duration) { s.skew.Add(int64(d)) }

// put uploads a file as the owner. The fields are names and values.
func (s *site) put(name, content string, fields ...string) (id string) {
	s.t.Helper()
	parts := []string{filePart(name, "", content)}
	for i := 0; i < len(fields); i += 2 {
		parts = append(parts, fieldPart(fields[i], fields[i+1]))
	}
	return s.owner.form(ownerPath, parts...).id()
}

// guestLink makes a link with no limits but those in the JSON members.
func (s *site) guestLink(members string) (id string) {
	s.t.Helper()
	return s.owner.do("POST", "/api/guest-links", lastWins(`{"urlExpirationTime":"`+neverText+`","fileLifetime":"876000h0m0s"`+members+`}`)).id()
}

// lastWins drops the earlier of two members with one name, which the server would refuse.
func lastWins(object string) string {
	var members map[string]json.RawMessage
	must(0, json.Unmarshal([]byte(object), &members))
	return string(must(json.Marshal(members)))
}

func (s *site) entry(id string) store.Entry { return must(s.store.Entry(context.Background(), id)) }

func (s *site) entries() []store.Entry {
	s.t.Helper()
	entries, _, err := s.store.Entries(context.Background(), store.Page{})
	equal(s.t, "listing", err, nil)
	return entries
}

type client struct {
	site    *site
	http    *http.Client
	headers []string
}

func (c client) with(namesAndValues ...string) client {
	c.headers = append(append([]string{}, c.headers...), namesAndValues...)
	return c
}

func (c client) withJar() client {
	c.http = &http.Client{Transport: c.http.Transport, Jar: must(cookiejar.New(nil))}
	return c
}

func (c client) open(method, path string, body io.Reader) (*http.Response, error) {
	r := must(http.NewRequest(method, c.site.url+path, body))
	for i := 0; i < len(c.headers); i += 2 {
		r.Header.Set(c.headers[i], c.headers[i+1])
	}
	return c.http.Do(r)
}

func (c client) send(method, path string, body io.Reader) answer {
	response := must(c.open(method, path, body))
	defer response.Body.Close()
	return answer{c.site.t, method + " " + path, response, string(must(io.ReadAll(response.Body)))}
}

func (c client) do(method, path, body string) answer {
	return c.send(method, path, strings.NewReader(body))
}
func (c client) get(path string) answer { return c.do("GET", path, "") }

func (c client) asForm() client { return c.with("Content-Type", "multipart/form-data; boundary=EDGE") }

func (c client) form(path string, parts ...string) answer {
	return c.asForm().do("POST", path, strings.Join(parts, "")+formEnd)
}

const formEnd = "--EDGE--\r\n"

func filePart(name, contentType, content string) string {
	if contentType != "" {
		contentType = "Content-Type: " + contentType + "\r\n"
	}
	name = strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(name)
	return fmt.Sprintf("--EDGE\r\nContent-Disposition: form-data; name=\"file\"; filename=\"%s\"\r\n%s\r\n%s\r\n", name, contentType, content)
}

func fieldPart(name, value string) string {
	return fmt.Sprintf("--EDGE\r\nContent-Disposition: form-data; name=%q\r\n\r\n%s\r\n", name, value)
}

type answer struct {
	t       *testing.T
	request string
	*http.Response
	text string
}

// is ends the test unless the answer has the status, and holds each of the texts.
func (a answer) is(status int, texts ...string) answer {
	a.t.Helper()
	if a.StatusCode != status {
		a.t.Fatalf("%s: status %d, want %d: %.300s", a.request, a.StatusCode, status, a.text)
	}
	for _, text := range texts {
		if !strings.Contains(a.text, text) {
			a.t.Fatalf("%s: the answer lacks %.100q: %.3000s", a.request, text, a.text)
		}
	}
	return a
}

func (a answer) has(header, want string) answer {
	a.t.Helper()
	equal(a.t, a.request+": "+header, a.Header.Get(header), want)
	return a
}

func (a answer) id() string {
	a.t.Helper()
	var out struct{ ID string }
	equal(a.t, a.request, json.Unmarshal([]byte(a.is(200).text), &out), nil)
	return out.ID
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %.300s, want %.300s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func about(t *testing.T, what string, got, want time.Time) {
	t.Helper()
	if got.Sub(want).Abs() > 5*time.Minute {
		t.Errorf("%s: got %v, want about %v", what, got, want)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

func noise(size int) string {
	var b bytes.Buffer
	must(io.CopyN(&b, rand.NewChaCha8([32]byte{}), int64(size)))
	return b.String()
}

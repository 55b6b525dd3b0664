package httpcompress

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
)

var codings = []string{"gzip", "zstd"}

// text returns n bytes that compress about as well as prose.
func text(n int) []byte {
	random := rand.New(rand.NewPCG(uint64(n), 1))
	var out []byte
	for len(out) < n {
		out = fmt.Appendf(out, "item %d is in bin %d; ", random.IntN(1000), random.IntN(30))
	}
	return out[:n]
}

// noise returns n bytes that do not compress.
func noise(n int) []byte {
	out := make([]byte, n)
	rand.NewChaCha8([32]byte{byte(n)}).Read(out)
	return out
}

// reply returns a handler that answers with body, under a header given as keys and values.
func reply(status int, body []byte, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		addPairs(w.Header(), header)
		w.WriteHeader(status)
		w.Write(body)
	}
}

func addPairs(h http.Header, pairs []string) {
	for i := 0; i < len(pairs); i += 2 {
		h.Add(pairs[i], pairs[i+1])
	}
}

func request(coding string) *http.Request {
	r := httptest.NewRequest("GET", "/", nil)
	r.Header.Set("Accept-Encoding", coding)
	return r
}

// A site is a server on loopback, with a client that decodes nothing by itself.
type site struct {
	*httptest.Server
	t *testing.T
}

func serve(t *testing.T, h http.Handler) site { return serveOver(t, false, h) }

func serveOver(t *testing.T, http2 bool, h http.Handler) site {
	s := httptest.NewUnstartedServer(h)
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	if s.EnableHTTP2 = http2; http2 {
		s.StartTLS()
	} else {
		s.Start()
	}
	t.Cleanup(s.Close)
	s.Client().Transport.(*http.Transport).DisableCompression = true
	s.Client().Timeout = time.Minute
	return site{s, t}
}

// everyWay runs a test for each coding over each version of HTTP.
func everyWay(t *testing.T, test func(t *testing.T, coding string, serve func(http.Handler) site)) {
	for _, coding := range codings {
		for version, http2 := range map[string]bool{"HTTP1": false, "HTTP2": true} {
			t.Run(coding+"/"+version, func(t *testing.T) {
				test(t, coding, func(h http.Handler) site { return serveOver(t, http2, h) })
			})
		}
	}
}

func (s site) try(method, path, coding string, header ...string) (*http.Response, error) {
	r, err := http.NewRequest(method, s.URL+path, nil)
	if err != nil {
		return nil, err
	}
	r.Header.Set("Accept-Encoding", coding)
	addPairs(r.Header, header)
	return s.Client().Do(r)
}

func (s site) do(method, path, coding string, header ...string) *http.Response {
	s.t.Helper()
	res, err := s.try(method, path, coding, header...)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { res.Body.Close() })
	return res
}

func (s site) get(coding string, header ...string) *http.Response {
	s.t.Helper()
	return s.do("GET", "/", coding, header...)
}

// decoder reads the first gzip member only, as some clients do.
func decoder(coding string, src io.Reader) (io.Reader, error) {
	switch coding {
	case "gzip":
		r, err := gzip.NewReader(src)
		if err == nil {
			r.Multistream(false)
		}
		return r, err
	case "zstd":
		return zstd.NewReader(src, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(8<<20))
	}
	return src, nil
}

func decode(coding string, src io.Reader) ([]byte, error) {
	r, err := decoder(coding, src)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}

// expect checks that a response is body in the given coding, which is empty for none.
func expect(t *testing.T, res *http.Response, coding string, body []byte) {
	t.Helper()
	expectHeader(t, res, "Content-Encoding", coding)
	got, err := decode(coding, res.Body)
	if err != nil || !bytes.Equal(got, body) {
		t.Errorf("read %d bytes and %v, want the %d written", len(got), err, len(body))
	}
	if extra, err := io.ReadAll(res.Body); len(extra) > 0 || err != nil {
		t.Errorf("after the body: %d bytes and %v", len(extra), err)
	}
}

// expectHeader checks the lines of a header, joined by "|".
func expectHeader(t *testing.T, res *http.Response, key, want string) {
	t.Helper()
	if got := strings.Join(res.Header.Values(key), "|"); got != want {
		t.Errorf("%s is %q, want %q", key, got, want)
	}
}

// displace makes every open stream lose its encoder to another, as on a busy server.
func displace() {
	for _, c := range []*coding{gzipCoding, zstdCoding} {
		for range cap(c.encoders.slots) {
			other := stream{coding: c}
			out := other.compress([]byte("item 1 is in somebody else's bin; item 2 is in somebody else's bin"), false)
			out.release()
		}
	}
}

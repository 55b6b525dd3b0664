package httpcompress

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"net/textproto"
	"strconv"
	"testing"
)

func TestVaryIsNeverMissingOrDoubled(t *testing.T) {
	for own, want := range map[string]string{
		"": "Accept-Encoding", "Origin": "Origin|Accept-Encoding", "Origin, accept-encoding": "Origin, accept-encoding", "*": "*",
	} {
		for _, size := range []int{0, 10, 5000} {
			s := serve(t, Handler(Handler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				if own != "" {
					w.Header().Set("Vary", own)
				}
				if size > 0 {
					w.Write(text(size))
				}
			}))))
			expectHeader(t, s.get("gzip"), "Vary", want)
			expectHeader(t, s.get(""), "Vary", want)
			expectHeader(t, s.do("HEAD", "/", "gzip"), "Vary", want)
		}
	}
}

func TestContentLengthIsNotKept(t *testing.T) {
	for _, size := range []int{1000, 3 * blockSize} {
		s := serve(t, Handler(reply(200, text(size), "Content-Length", strconv.Itoa(size))))
		res := s.get("gzip")
		if res.ContentLength == int64(size) {
			t.Errorf("Content-Length is still %d", size)
		}
		expect(t, res, "gzip", text(size))
		expectHeader(t, s.get(""), "Content-Length", strconv.Itoa(size))
	}
}

func TestStatuses204And205And206And304AreNotCompressed(t *testing.T) {
	for _, status := range []int{204, 205, 206, 304} {
		res := serve(t, Handler(reply(status, text(5000)), MinSize(0))).get("gzip, identity;q=0")
		expectHeader(t, res, "Content-Encoding", "")
		if res.StatusCode != status {
			t.Errorf("status %d became %d", status, res.StatusCode)
		}
	}
}

func TestErrorPagesAreCompressed(t *testing.T) {
	res := serve(t, Handler(reply(404, text(5000)))).get("gzip")
	if expect(t, res, "gzip", text(5000)); res.StatusCode != 404 {
		t.Error(res.Status)
	}
}

func TestHEADGetsTheHeaderOfGET(t *testing.T) {
	headerOnly := func(w http.ResponseWriter, r *http.Request) {
		if addPairs(w.Header(), []string{"Content-Type", "text/plain", "Content-Length", "5000"}); r.Method == "GET" {
			w.Write(text(5000))
		}
	}
	everyWay(t, func(t *testing.T, coding string, serve func(http.Handler) site) {
		for i, h := range []http.HandlerFunc{
			serveTagged, headerOnly, reply(200, text(1000)), reply(200, text(3*blockSize)), reply(200, text(10)),
			reply(200, text(5000), "Content-Type", "image/png", "Content-Length", "5000"),
		} {
			s := serve(Handler(h))
			get, head := s.get(coding), s.do("HEAD", "/", coding)
			for _, key := range []string{"Content-Encoding", "Content-Type", "ETag", "Accept-Ranges"} {
				expectHeader(t, head, key, get.Header.Get(key))
			}
			if head.ContentLength != get.ContentLength && (head.ContentLength >= 0 || get.Header.Get("Content-Encoding") == "") {
				t.Errorf("handler %d: HEAD has the length %d, and GET %d", i, head.ContentLength, get.ContentLength)
			}
		}
		expectHeader(t, serve(Handler(reply(200, nil, "Content-Length", "5000"))).do("HEAD", "/", coding), "Content-Length", "")
	})
}

func Test1xxIsNotTakenForTheFinalStatus(t *testing.T) {
	everyWay(t, func(t *testing.T, coding string, serve func(http.Handler) site) {
		s := serve(Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(http.StatusEarlyHints)
			reply(201, text(5000))(w, r)
		})))
		early := 0
		trace := &httptrace.ClientTrace{Got1xxResponse: func(status int, _ textproto.MIMEHeader) error { early = status; return nil }}
		r, _ := http.NewRequestWithContext(httptrace.WithClientTrace(t.Context(), trace), "GET", s.URL, nil)
		r.Header.Set("Accept-Encoding", coding)
		res, err := s.Client().Do(r)
		if err != nil {
			t.Fatal(err)
		}
		defer res.Body.Close()
		if expect(t, res, coding, text(5000)); early != 103 || res.StatusCode != 201 {
			t.Errorf("got %d and then %d", early, res.StatusCode)
		}
	})
}

func TestNoTransformIsHonoured(t *testing.T) {
	expect(t, serve(t, Handler(reply(200, text(5000), "Cache-Control", "private, No-Transform"))).get("gzip"), "", text(5000))
	expect(t, serve(t, Handler(reply(200, text(5000)))).get("gzip", "Cache-Control", "no-transform"), "", text(5000))
}

func TestBodiesAreNotCompressedTwice(t *testing.T) {
	expect(t, serve(t, Handler(Handler(reply(200, text(5000))))).get("gzip"), "gzip", text(5000))
	expect(t, serve(t, Handler(reply(200, text(5000), "Content-Encoding", "br"))).get("gzip"), "br", text(5000))
}

func TestBodiesWithADigestAreLeftAlone(t *testing.T) {
	expect(t, serve(t, Handler(reply(200, text(5000), "Content-Digest", "sha-256=:AA==:"))).get("gzip"), "", text(5000))
	expect(t, serve(t, Handler(reply(200, text(5000), "Trailer", "Content-Digest"))).get("gzip"), "", text(5000))
}

func TestCompressedTypesAreLeftAlone(t *testing.T) {
	for coding, types := range map[string][]string{
		"": {"image/png", "Video/MP4; codecs=avc1", "font/woff2", "application/zip", "application/x-gzip",
			"application/epub+zip", "application/grpc+proto", "application/vnd.oci.image.layer.v1.tar+gzip"},
		"gzip": {"text/html", "application/problem+json", "image/svg+xml", "font/ttf", "application/wasm", "application/octet-stream"},
	} {
		for _, contentType := range types {
			t.Run(contentType, func(t *testing.T) {
				expect(t, serve(t, Handler(reply(200, text(5000), "Content-Type", contentType))).get("gzip"), coding, text(5000))
			})
		}
	}
}

func TestContentTypeIsSniffedFromThePlainBytes(t *testing.T) {
	for _, size := range []int{1000, 3 * blockSize} {
		for _, c := range []struct{ start, contentType, coding string }{
			{"<!DOCTYPE html>", "text/html; charset=utf-8", "gzip"},
			{"\x89PNG\r\n\x1a\n", "image/png", ""},
		} {
			res := serve(t, Handler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				io.WriteString(w, c.start[:2])
				io.WriteString(w, c.start[2:])
				w.Write(text(size))
			}))).get("gzip")
			expectHeader(t, res, "Content-Type", c.contentType)
			expect(t, res, c.coding, append([]byte(c.start), text(size)...))
		}
	}
}

func TestANilContentTypeStaysUnsent(t *testing.T) {
	res := serve(t, Handler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Type"] = nil
		w.Write(text(5000))
	}))).get("gzip")
	expectHeader(t, res, "Content-Type", "")
	expect(t, res, "gzip", text(5000))
}

func TestHeadersChangedAfterWriteHeaderAreIgnored(t *testing.T) {
	for size, coding := range map[int]string{10: "", 5000: "gzip"} {
		res := serve(t, Handler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			h := w.Header()
			addPairs(h, []string{"Changed", "before", "Deleted", "before"})
			w.WriteHeader(201)
			h.Set("Changed", "after")
			h.Del("Deleted")
			addPairs(h, []string{"Added", "after", "Content-Length", "3", "Content-Encoding", "br"})
			w.WriteHeader(500)
			w.Write(text(size))
		}))).get("gzip")
		expectHeader(t, res, "Changed", "before")
		expectHeader(t, res, "Deleted", "before")
		expectHeader(t, res, "Added", "")
		if expect(t, res, coding, text(size)); res.StatusCode != 201 {
			t.Error(res.Status)
		}
	}
}

func TestTrailersArrive(t *testing.T) {
	everyWay(t, func(t *testing.T, coding string, serve func(http.Handler) site) {
		for size, want := range map[int]string{10: "", 1000: coding, 3 * blockSize: coding} {
			res := serve(Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				reply(200, text(size), "Trailer", "declared")(w, r)
				addPairs(w.Header(), []string{"Declared", "1", http.TrailerPrefix + "Undeclared", "2"})
			}))).get(coding)
			expectHeader(t, res, "Declared", "")
			if expect(t, res, want, text(size)); res.Trailer.Get("Declared") != "1" || res.Trailer.Get("Undeclared") != "2" {
				t.Errorf("after %d bytes the trailers are %v", size, res.Trailer)
			}
		}
	})
}

func TestAnUndeclaredTrailerSurvivesABodyThatShrinks(t *testing.T) {
	body := bytes.Repeat([]byte("a"), 10000)
	res := serve(t, Handler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Write(body)
		w.Header().Set(http.TrailerPrefix+"Undeclared", "2")
	}))).get("gzip")
	if expect(t, res, "gzip", body); res.Trailer.Get("Undeclared") != "2" {
		t.Errorf("the trailers are %v", res.Trailer)
	}
}

func TestMinSize(t *testing.T) {
	for _, c := range []struct {
		opts   []Option
		size   int
		coding string
	}{
		{nil, 149, ""}, {nil, 150, "gzip"},
		{[]Option{MinSize(1000)}, 999, ""}, {[]Option{MinSize(1000)}, 1000, "gzip"},
		{[]Option{MinSize(-1)}, 1, "gzip"}, {[]Option{MinSize(0)}, 0, ""},
		{[]Option{nil, MinSize(1000), nil}, 999, ""},
	} {
		for _, header := range [][]string{nil, {"Content-Length", strconv.Itoa(c.size)}} {
			rec := httptest.NewRecorder()
			Handler(reply(200, text(c.size), header...), c.opts...).ServeHTTP(rec, request("gzip"))
			expect(t, rec.Result(), c.coding, text(c.size))
		}
	}
}

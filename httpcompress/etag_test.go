package httpcompress

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
)

const markedTag = `W/"v1-httpcompress"`

func serveTagged(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("ETag", `"v1"`)
	http.ServeContent(w, r, "a.txt", time.Time{}, bytes.NewReader(text(5000)))
}

func TestAStrongETagIsNotKept(t *testing.T) {
	s := serve(t, Handler(http.HandlerFunc(serveTagged)))
	expectHeader(t, s.get("gzip"), "ETag", markedTag)
	expectHeader(t, s.get(""), "ETag", `"v1"`)
	expectHeader(t, serve(t, Handler(reply(200, text(5000), "ETag", `W/"v1"`))).get("gzip"), "ETag", `W/"v1"`)
}

func TestTheChangedETagStillGives304(t *testing.T) {
	comparesStrings := func(w http.ResponseWriter, r *http.Request) {
		w.Header()["ETag"] = []string{`"v1"`}
		if r.Header.Get("If-None-Match") == `"v1"` {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		w.Write(text(5000))
	}
	for _, h := range []http.HandlerFunc{serveTagged, comparesStrings} {
		s := serve(t, Handler(h))
		for _, tag := range []string{s.get("gzip").Header.Get("ETag"), `"v1"`} {
			res := s.get("gzip", "If-None-Match", tag)
			if expectHeader(t, res, "ETag", tag); res.StatusCode != 304 {
				t.Errorf("%s gives %s", tag, res.Status)
			}
		}
		expect(t, s.get("gzip", "If-None-Match", `W/"v0-httpcompress"`), "gzip", text(5000))
	}
}

func TestTheChangedETagSatisfiesIfMatchButNotIfRange(t *testing.T) {
	s := serve(t, Handler(http.HandlerFunc(serveTagged)))
	expect(t, s.get("gzip", "If-Match", `"v0", `+markedTag), "gzip", text(5000))
	expect(t, s.get("gzip", "If-Range", markedTag, "Range", "bytes=1000-"), "gzip", text(5000))
}

func TestUnmarkingLeavesOtherTagsAlone(t *testing.T) {
	got := unmarkETags(`W/"a", W/"b,c-httpcompress","d-httpcompress", ` + markedTag + `, *`)
	if want := `W/"a", "b,c","d-httpcompress", "v1", *`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOuterHandlersKeepTheirConditionsAndSeeTheRoute(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /", serveTagged)
	r := request("gzip")
	r.Header.Set("If-None-Match", markedTag)
	Handler(mux).ServeHTTP(httptest.NewRecorder(), r)
	if r.Pattern != "GET /" || r.Header.Get("If-None-Match") != markedTag {
		t.Errorf("the request has the pattern %q and the header %v", r.Pattern, r.Header)
	}
}

func TestARangeOfThePlainBodyNeverContinuesACompressedOne(t *testing.T) {
	s := serve(t, Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"v1"`)
		http.ServeContent(w, r, "a.txt", time.Unix(1e9, 0), bytes.NewReader(text(5000)))
	})))
	date := s.get("gzip").Header.Get("Last-Modified")
	for _, c := range [][2]string{{"If-Range", date}, {"If-Unmodified-Since", date}, {"If-Match", markedTag}} {
		expect(t, s.get("gzip", c[0], c[1], "Range", "bytes=1000-"), "gzip", text(5000))
	}
	for _, c := range [][3]string{{"identity", "If-Range", date}, {"gzip", "If-Range", `"v1"`}, {"gzip", "Unconditional", "1"}} {
		expect(t, s.get(c[0], c[1], c[2], "Range", "bytes=1000-"), "", text(5000)[1000:])
	}
}

package httpcompress

import (
	"bytes"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"
	"testing/fstest"
	"testing/iotest"
	"time"
)

func TestUnwrapIsNotLost(t *testing.T) {
	everyWay(t, func(t *testing.T, coding string, serve func(http.Handler) site) {
		expect(t, serve(Handler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			c := http.NewResponseController(w)
			if err := errors.Join(c.SetReadDeadline(time.Time{}), c.SetWriteDeadline(time.Time{}), c.EnableFullDuplex()); err != nil {
				t.Error(err)
			}
			if w.(interface{ CloseNotify() <-chan bool }).CloseNotify() == nil {
				t.Error("CloseNotify is lost")
			}
			w.Write(text(5000))
		}))).get(coding), coding, text(5000))
	})
}

// echoUpgrade switches protocols and sends four bytes back.
func echoUpgrade(t *testing.T) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		reply(http.StatusSwitchingProtocols, nil, "Connection", "Upgrade", "Upgrade", "echo")(w, r)
		conn, buffered, err := w.(http.Hijacker).Hijack()
		if err != nil {
			t.Error(err)
			return
		}
		defer conn.Close()
		if _, err := w.Write([]byte("x")); err != http.ErrHijacked {
			t.Errorf("a write after Hijack gives %v", err)
		}
		io.CopyN(conn, buffered, 4)
	}
}

func expectEcho(t *testing.T, s site) {
	t.Helper()
	s.Client().Timeout = 0 // it would hide the body's Write
	res := s.get("gzip", "Connection", "Upgrade", "Upgrade", "echo")
	io.WriteString(res.Body.(io.Writer), "ping")
	expect(t, res, "", []byte("ping"))
}

func TestHijackIsNotLost(t *testing.T) { expectEcho(t, serve(t, Handler(echoUpgrade(t)))) }

func TestARefusedHijackLeavesTheResponseUsable(t *testing.T) {
	expect(t, serveOver(t, true, Handler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if _, _, err := http.NewResponseController(w).Hijack(); !errors.Is(err, http.ErrNotSupported) {
			t.Errorf("Hijack over HTTP/2 gives %v", err)
		}
		w.Write(text(5000))
	}))).get("gzip"), "gzip", text(5000))
}

type readerFromRecorder struct {
	*httptest.ResponseRecorder
	used bool
}

func (r *readerFromRecorder) ReadFrom(src io.Reader) (int64, error) {
	r.used = true
	return io.Copy(r.ResponseRecorder, src)
}

func TestReadFromReachesTheServerOnlyForPlainBodies(t *testing.T) {
	body, broken := text(3*blockSize), errors.New("broken")
	for contentType, coding := range map[string]string{"text/plain": "gzip", "video/mp4": ""} {
		rec := &readerFromRecorder{ResponseRecorder: httptest.NewRecorder()}
		Handler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", contentType)
			src := iotest.DataErrReader(io.MultiReader(bytes.NewReader(body), iotest.ErrReader(broken)))
			if n, err := io.Copy(w, src); n != int64(len(body)) || err != broken {
				t.Errorf("copied %d bytes and got %v", n, err)
			}
		})).ServeHTTP(rec, request("gzip"))
		if expect(t, rec.Result(), coding, body); rec.used != (coding == "") {
			t.Errorf("%s: the server's ReadFrom was used: %t", contentType, rec.used)
		}
	}
}

func TestFileServerAndRanges(t *testing.T) {
	everyWay(t, func(t *testing.T, coding string, serve func(http.Handler) site) {
		body := text(3 * blockSize)
		s := serve(Handler(http.FileServerFS(fstest.MapFS{"index.html": {Data: body, ModTime: time.Unix(1e9, 0)}, "a.png": {Data: body}})))

		whole := s.get(coding)
		expect(t, whole, coding, body)
		expectHeader(t, whole, "Accept-Ranges", "")
		expect(t, s.get(coding, "If-Modified-Since", whole.Header.Get("Last-Modified")), "", nil)
		expect(t, s.get(coding, "Range", "bytes=1000-8999"), "", body[1000:9000])
		expectHeader(t, s.get(coding, "Range", "bytes=0-999,5000-5999"), "Content-Encoding", "")

		image := s.do("GET", "/a.png", coding)
		expect(t, image, "", body)
		expectHeader(t, image, "Accept-Ranges", "bytes")
	})
}

func TestReverseProxy(t *testing.T) {
	proxy := func(backend http.Handler) site {
		target, _ := url.Parse(serve(t, backend).URL)
		p := httputil.NewSingleHostReverseProxy(target)
		p.ErrorLog = log.New(io.Discard, "", 0)
		return serve(t, Handler(p))
	}
	body := text(3 * blockSize)
	for _, coding := range codings {
		expect(t, proxy(reply(200, text(1000))).get(coding), coding, text(1000))
		expect(t, proxy(reply(200, body)).get(coding), coding, body)
		expect(t, proxy(Handler(reply(200, body))).get(coding), coding, body)
		expectFailure(t, proxy(reply(200, body, "Content-Length", "9999999")), coding)
	}
	expectEcho(t, proxy(echoUpgrade(t)))
}

package httpcompress

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
)

func thenPanic(h http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		h(w, r)
		panic("the database went away")
	}
}

func TestACutBodyFailsUnderMiddlewareThatRecovers(t *testing.T) {
	short := reply(200, text(300_000), "Content-Length", "1000000")
	everyWay(t, func(t *testing.T, coding string, serve func(http.Handler) site) {
		for _, h := range []http.HandlerFunc{short, thenPanic(short), thenPanic(reply(200, text(300_000)))} {
			if _, err := io.ReadAll(serve(swallowPanics(Handler(h))).get(coding).Body); err == nil {
				t.Error("the transfer ended well")
			}
			// This wrapper hides the connection. Browsers forgive a stream that merely lacks its end.
			opaque := func(w http.ResponseWriter, r *http.Request) {
				swallowPanics(Handler(h))(struct{ http.ResponseWriter }{w}, r)
			}
			if _, err := decode(coding, serve(http.HandlerFunc(opaque)).get(coding).Body); err == nil || errors.Is(err, io.ErrUnexpectedEOF) {
				t.Errorf("decoding gives %v", err)
			}
		}
	})
}

func TestAPanicLosesNeitherAWholeBodyNorAnErrorStatus(t *testing.T) {
	for _, size := range []int{1000, 3 * blockSize} {
		whole := reply(200, text(size), "Content-Length", strconv.Itoa(size))
		expect(t, serve(t, swallowPanics(Handler(thenPanic(whole)))).get("gzip"), "gzip", text(size))
	}
	if res := serve(t, swallowPanics(Handler(thenPanic(reply(403, text(1000)))))).get("gzip"); res.StatusCode != 403 {
		t.Error(res.Status)
	}
}

func TestHTTP10KeepsADeclaredLength(t *testing.T) {
	r, rec := request("gzip"), httptest.NewRecorder()
	r.ProtoMinor = 0
	Handler(reply(200, text(300_000), "Content-Length", "1000000")).ServeHTTP(rec, r)
	expectHeader(t, rec.Result(), "Content-Length", "1000000")
	expectHeader(t, rec.Result(), "Content-Encoding", "")
}

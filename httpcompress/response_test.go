package httpcompress

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"
)

// busy writes body in pieces, and loses its encoder after each.
func busy(contentType string, body []byte, piece int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		for p := range slices.Chunk(body, piece) {
			w.Write(p)
			w.(http.Flusher).Flush()
			displace()
		}
	}
}

func TestBodiesOfEverySizeRoundTrip(t *testing.T) {
	everyWay(t, func(t *testing.T, coding string, serve func(http.Handler) site) {
		for _, size := range []int{200, blockSize - 1, blockSize, blockSize + 1, 2 * blockSize, 1 << 20} {
			for _, body := range [][]byte{text(size), noise(size)} {
				expect(t, serve(Handler(reply(200, body))).get(coding), coding, body)
			}
		}
	})
}

func TestGzipIsOneMemberNotOnePerChunk(t *testing.T) {
	expect(t, serve(t, Handler(busy("text/plain", text(300_000), 7000))).get("gzip"), "gzip", text(300_000))
}

func TestFlushIsNotLost(t *testing.T) {
	everyWay(t, func(t *testing.T, coding string, serve func(http.Handler) site) {
		events := make(chan string)
		defer close(events)
		// The header must arrive although nothing has been written.
		res := serve(Handler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			w.(http.Flusher).Flush()
			for event := range events {
				io.WriteString(w, event)
				http.NewResponseController(w).Flush()
			}
		}))).get(coding)
		expectHeader(t, res, "Content-Encoding", coding)
		body, err := decoder(coding, res.Body)
		if err != nil {
			t.Fatal(err)
		}
		for i := range 20 {
			event := "data: event " + strconv.Itoa(i) + "\n\n"
			events <- event
			got := make([]byte, len(event))
			if _, err := io.ReadFull(body, got); err != nil || string(got) != event {
				t.Fatalf("read %q and %v, want %q", got, err, event)
			}
		}
	})
}

func TestEventsKeepTheirHistoryOnABusyServer(t *testing.T) {
	event := text(200)
	rec := httptest.NewRecorder()
	Handler(busy("text/event-stream", bytes.Repeat(event, 100), len(event))).ServeHTTP(rec, request("gzip, zstd"))
	if size := rec.Body.Len(); size > 100*len(event)/4 {
		t.Errorf("100 equal events took %d bytes", size)
	}
	expect(t, rec.Result(), "gzip", bytes.Repeat(event, 100))
}

func TestFlushBeforeAnyWriteOrTypeLeavesTheBodyPlain(t *testing.T) {
	res := serve(t, Handler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.(http.Flusher).Flush()
		w.Write(text(5000))
	}))).get("gzip")
	expect(t, res, "", text(5000))
}

// swallowPanics is the kind of outer handler that lets a failed response end in the ordinary way.
func swallowPanics(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		defer func() {
			if recover() != nil {
				w.WriteHeader(http.StatusInternalServerError)
			}
		}()
		next.ServeHTTP(w, r)
	}
}

func expectFailure(t *testing.T, s site, coding string) {
	t.Helper()
	res, err := s.try("GET", "/", coding)
	if err != nil {
		return
	}
	defer res.Body.Close()
	if got, err := decode(res.Header.Get("Content-Encoding"), res.Body); err == nil && res.StatusCode == 200 {
		t.Errorf("%d bytes passed for a whole response", len(got))
	}
}

func TestAPanicNeverLooksLikeAWholeResponse(t *testing.T) {
	everyWay(t, func(t *testing.T, coding string, serve func(http.Handler) site) {
		for _, size := range []int{0, 1000, 3 * blockSize} {
			for _, flush := range []bool{false, true} {
				h := Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					if reply(200, text(size), "Content-Type", "text/plain")(w, r); flush {
						w.(http.Flusher).Flush()
					}
					panic(http.ErrAbortHandler)
				}))
				expectFailure(t, serve(h), coding)
				expectFailure(t, serve(swallowPanics(h)), coding)
			}
		}
	})
}

func TestFallingShortOfContentLengthBreaksTheTransfer(t *testing.T) {
	everyWay(t, func(t *testing.T, coding string, serve func(http.Handler) site) {
		for _, size := range []int{1000, 3 * blockSize} {
			h := Handler(reply(200, text(size), "Content-Length", strconv.Itoa(size+1)))
			// Browsers forgive a stream that merely lacks its end, so HTTP itself must fail.
			if res, err := serve(h).try("GET", "/", coding); err == nil {
				if _, err := io.ReadAll(res.Body); err == nil {
					t.Errorf("the transfer of %d bytes ended well", size)
				}
				res.Body.Close()
			}
			expectFailure(t, serve(swallowPanics(h)), coding)
			h.ServeHTTP(httptest.NewRecorder(), request(coding)) // no server, no panic
		}
	})
}

func TestWritingPastContentLengthFails(t *testing.T) {
	res := serve(t, Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply(200, text(1000), "Content-Length", "1000")(w, r)
		if n, err := w.Write([]byte("x")); n != 0 || err != http.ErrContentLength {
			t.Errorf("wrote %d bytes and got %v", n, err)
		}
	}))).get("gzip")
	expect(t, res, "gzip", text(1000))
}

func TestWritesAfterTheHandlerReturnedFail(t *testing.T) {
	for _, coding := range []string{"gzip", "zstd", ""} {
		var late sync.WaitGroup
		rec := httptest.NewRecorder()
		var kept http.ResponseWriter
		Handler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			kept = w
			w.Write(text(1000))
			late.Go(func() {
				for range 100 {
					w.Write(text(1000))
				}
			})
		})).ServeHTTP(rec, request(coding))
		size := rec.Body.Len()
		late.Wait()
		if _, err := kept.Write([]byte("x")); err == nil || http.NewResponseController(kept).Flush() == nil || rec.Body.Len() != size {
			t.Errorf("%q: a late write or flush went through", coding)
		}
		if _, err := decode(coding, rec.Body); err != nil {
			t.Errorf("%q: %v", coding, err)
		}
	}
}

// A client is a ResponseWriter whose writes a test decides.
type client struct {
	header http.Header
	write  func(p []byte) (int, error)
}

func (c client) Header() http.Header         { return c.header }
func (c client) WriteHeader(int)             {}
func (c client) Write(p []byte) (int, error) { return c.write(p) }

func TestAFailedWriteReachesTheHandler(t *testing.T) {
	gone := errors.New("gone")
	Handler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for _, size := range []int{2 * blockSize, 1} {
			if _, err := w.Write(text(size)); err != gone {
				t.Errorf("writing %d bytes: %v", size, err)
			}
		}
	})).ServeHTTP(client{http.Header{}, func([]byte) (int, error) { return 0, gone }}, request("gzip"))
}

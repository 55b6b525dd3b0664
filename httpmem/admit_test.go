package httpmem_test

import (
	"context"
	"io"
	"log/slog"
	"math"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/httpmem"
)

// The limit dwarfs what the tests really use, so that only promises count.
const (
	admitLimit = 1 << 30
	overHalf   = admitLimit * 55 / 100
)

func govern(t testing.TB, opts headroom.Options) {
	opts.Limit, opts.Logger = admitLimit, slog.New(slog.DiscardHandler)
	stop, err := headroom.Start(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
}

// occupy reserves so much that a request of overHalf cannot fit.
func occupy(t *testing.T) (release func()) {
	release, err := headroom.Reserve(t.Context(), overHalf)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(release)
	return release
}

var noContent = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })

// byLength declares that a request costs its length.
var byLength = httpmem.Cost(func(r *http.Request) int64 { return max(r.ContentLength, 0) })

func ask(ctx context.Context, h http.Handler, path string, length int64) *httptest.ResponseRecorder {
	r, w := httptest.NewRequestWithContext(ctx, http.MethodPost, path, nil), httptest.NewRecorder()
	r.ContentLength = length
	h.ServeHTTP(w, r)
	return w
}

func wantStatus(t *testing.T, h http.Handler, path string, length int64, want int) *httptest.ResponseRecorder {
	t.Helper()
	w := ask(t.Context(), h, path, length)
	if w.Code != want {
		t.Errorf("%s of %d bytes: %d %s, want %d", path, length, w.Code, w.Body, want)
	}
	return w
}

func TestAdmitShedsWhatDoesNotFitAndResumes(t *testing.T) {
	govern(t, headroom.Options{})
	h := httpmem.Admit(noContent, byLength, httpmem.Queue(time.Millisecond), httpmem.Exempt("/healthz"), nil)
	release := occupy(t)
	shed := wantStatus(t, h, "/", overHalf, http.StatusServiceUnavailable).Header()
	if after := shed.Get("Retry-After"); after != "1" && after != "2" || shed.Get("Cache-Control") != "no-store" {
		t.Error(shed)
	}
	wantStatus(t, h, "/healthz", overHalf, http.StatusNoContent)
	wantStatus(t, h, "/healthz/more", overHalf, http.StatusServiceUnavailable)
	wantStatus(t, h, "/", 100, http.StatusNoContent)
	wantStatus(t, h, "/", -1, http.StatusNoContent)
	wantStatus(t, httpmem.Liveness(), "/", 0, http.StatusOK)
	release()
	wantStatus(t, h, "/", overHalf, http.StatusNoContent)
}

func TestAdmitQueuesUntilThereIsRoomOrTheClientGoes(t *testing.T) {
	for want, end := range map[int]func(release, cancel func()){
		http.StatusNoContent:          func(release, _ func()) { release() },
		http.StatusServiceUnavailable: func(_, cancel func()) { cancel() },
	} {
		t.Run(http.StatusText(want), func(t *testing.T) {
			govern(t, headroom.Options{})
			release, status := occupy(t), make(chan int, 1)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			go func() {
				status <- ask(ctx, httpmem.Admit(noContent, byLength, httpmem.Queue(time.Hour)), "/", overHalf).Code
			}()
			for headroom.Current().Work.Waiting == 0 {
				if len(status) > 0 {
					t.Fatalf("%d without a wait, in %+v", <-status, headroom.Current())
				}
				time.Sleep(time.Millisecond)
			}
			if end(release, cancel); <-status != want {
				t.Errorf("the status is not %d", want)
			}
		})
	}
}

func TestAdmitAnswersImpossibleCosts(t *testing.T) {
	govern(t, headroom.Options{})
	for _, length := range []int64{admitLimit, math.MaxInt64} {
		if w := wantStatus(t, httpmem.Admit(noContent, byLength), "/", length, http.StatusRequestEntityTooLarge); w.Header().Get("Retry-After") != "" {
			t.Error("a retry is useless")
		}
	}
	twice := httpmem.Admit(noContent, httpmem.Cost(func(r *http.Request) int64 { return 2 * r.ContentLength }))
	wantStatus(t, twice, "/", math.MaxInt64, http.StatusInternalServerError)
	streaming := httpmem.Admit(noContent, httpmem.Cost(func(*http.Request) int64 { return 1 << 20 }))
	wantStatus(t, streaming, "/", 100*admitLimit, http.StatusNoContent)
}

func TestAdmitShedsNothingWhileObserving(t *testing.T) {
	govern(t, headroom.Options{Observe: true})
	occupy(t)
	h := httpmem.Admit(noContent, httpmem.Queue(0), httpmem.Cost(func(r *http.Request) int64 { return r.ContentLength }))
	for _, length := range []int64{overHalf, admitLimit, math.MaxInt64, -1} {
		wantStatus(t, h, "/", length, http.StatusNoContent)
	}
}

func TestReserveUnderAdmitDrawsOnTheRequest(t *testing.T) {
	govern(t, headroom.Options{})
	h := httpmem.Admit(httpmem.Admit(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		release, err := headroom.TryReserve(r.Context(), overHalf)
		if release(); err == nil {
			noContent(w, r)
		}
	}), byLength), byLength)
	wantStatus(t, h, "/", overHalf, http.StatusNoContent)
}

func TestAPanicGivesTheReservationBack(t *testing.T) {
	govern(t, headroom.Options{})
	func() {
		defer func() {
			if recover() != http.ErrAbortHandler {
				t.Error("the panic did not pass through")
			}
		}()
		ask(t.Context(), httpmem.Admit(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }), byLength), "/", overHalf)
	}()
	wantStatus(t, httpmem.Admit(noContent, byLength, httpmem.Queue(0)), "/", overHalf, http.StatusNoContent)
}

func TestAdmitLosesNeitherTheRouteNorTemporaryFiles(t *testing.T) {
	govern(t, headroom.Options{})
	spool := t.TempDir()
	t.Setenv("TMPDIR", spool)
	mux, pattern := http.NewServeMux(), ""
	mux.HandleFunc("POST /files/{name}", func(_ http.ResponseWriter, r *http.Request) {
		if err := r.ParseMultipartForm(1); err != nil {
			t.Error(err)
		}
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		httpmem.Admit(mux).ServeHTTP(w, r)
		pattern = r.Pattern
	}))
	var body strings.Builder
	form := multipart.NewWriter(&body)
	file, _ := form.CreateFormFile("file", "a.txt")
	io.WriteString(file, "more than one byte")
	form.Close()
	res, err := http.Post(server.URL+"/files/a", form.FormDataContentType(), strings.NewReader(body.String()))
	if err != nil {
		t.Fatal(err)
	}
	res.Body.Close()
	server.Close()
	if left, _ := os.ReadDir(spool); len(left) > 0 || pattern != "POST /files/{name}" {
		t.Errorf("%v is left, and the pattern is %q", left, pattern)
	}
}

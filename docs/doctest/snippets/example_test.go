package snippets_test

import _ "github.com/headroom/headroom/auto"
import "github.com/headroom/headroom/httpcompress"

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/bufpool"
	"github.com/headroom/headroom/httpmem"
	"github.com/headroom/headroom/recorder"
)

func Example_readme() {
	defer govern()()
	ctx, pool, handler := context.Background(), bufpool.New(bufpool.Options{}), http.Handler(text)
	defer pool.Close()
	const size = 1 << 20

	release, err := headroom.Reserve(ctx, size) // a job waits until its bytes fit
	buf, err := pool.Get(ctx, size)             // bufpool: buffers under a budget
	handler = httpmem.Admit(handler)            // 503 and Retry-After in place of a kill
	handler = httpcompress.Handler(handler)     // open responses share a few encoders

	defer release()
	defer buf.Release()
	fmt.Println(len(buf.Bytes()), err, get(handler, "/").Header().Get("Content-Encoding"))
	// Output: 1048576 <nil> gzip
}

func Example_onPressure() {
	var cache shrinker
	cancel := headroom.OnPressure(func(s headroom.State) {
		if s.Pressure >= headroom.High {
			cache.Shrink()
		}
	})
	defer cancel()
	fmt.Println(headroom.Current().Running)
	// Output: true
}

func Example_start() {
	logger := slog.New(slog.NewJSONHandler(io.Discard, nil))
	fmt.Println(func() error {
		stop, err := recorder.StartWithGovernor(headroom.Options{Limit: 512 << 20, Logger: logger})
		if err != nil {
			return err // only for a mistake in the options
		}
		defer stop()
		fmt.Println(headroom.Current().Limit >> 20)
		return nil
	}())
	// Output:
	// 512
	// <nil>
}

func Example_reserve() {
	defer govern()()
	work := func(ctx context.Context, job struct{ Size int64 }) error {
		release, err := headroom.Reserve(ctx, job.Size)
		if err != nil {
			return err
		}
		defer release()
		return nil
	}
	fmt.Println(work(context.Background(), struct{ Size int64 }{1 << 20}))
	fmt.Println(errors.Is(work(context.Background(), struct{ Size int64 }{1 << 40}), headroom.ErrTooLarge))
	// Output:
	// <nil>
	// true
}

func Example_admit() {
	defer govern()()
	mux := http.NewServeMux()
	mux.Handle("GET /livez", httpmem.Liveness())
	server := &http.Server{Handler: httpmem.Admit(mux, httpmem.Exempt("/livez", "/metrics"))}

	fmt.Println(get(server.Handler, "/livez").Code, get(server.Handler, "/").Code)
	// Output: 200 404
}

// A chain stands in for a router that takes middleware.
type chain struct{ http.Handler }

func (c *chain) Use(middleware func(http.Handler) http.Handler) { c.Handler = middleware(c.Handler) }

func Example_middleware() {
	defer govern()()
	router := &chain{text}
	router.Use(httpmem.Middleware(httpmem.Exempt("/livez")))
	fmt.Println(get(router, "/render").Code)
	// Output: 200
}

func Example_debug() {
	mux := http.NewServeMux()
	mux.Handle("GET /debug/headroom", httpmem.Debug())
	handler := httpmem.Admit(mux, httpmem.Exempt("/debug/headroom"))
	fmt.Println(strings.Contains(get(handler, "/debug/headroom").Body.String(), "headroom-debug-1"))
	// Output: true
}

func Example_upload() {
	upload := func(w http.ResponseWriter, r *http.Request) {
		draft := new(draftFile)
		fields, err := httpmem.ReadUpload(r, httpmem.UploadLimits{FileBytes: 4 << 30}, func(f *httpmem.UploadFile) error {
			_, err := io.Copy(draft, f) // a file, a hash, an object store
			return err
		})
		if err != nil {
			draft.Discard()
			if refused, ok := errors.AsType[*httpmem.UploadError](err); ok {
				http.Error(w, refused.Error(), refused.Status) // 413 or 400, with the cause and the remedy
			} else {
				http.Error(w, "the file could not be stored", http.StatusInternalServerError)
			}
			return
		}
		draft.Publish(fields.Get("note"))
	}

	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, _ := form.CreateFormFile("file", "a.txt")
	io.WriteString(file, "the content")
	form.WriteField("note", "a note")
	form.Close()
	for _, sent := range []string{body.String(), body.String()[:body.Len()/2]} {
		r, w := httptest.NewRequest("POST", "/", strings.NewReader(sent)), httptest.NewRecorder()
		r.Header.Set("Content-Type", form.FormDataContentType())
		upload(w, r)
		fmt.Println(w.Code)
	}
	// Output:
	// published the content with a note
	// 200
	// discarded
	// 400
}

func Example_pool() {
	fmt.Println(func(ctx context.Context, file io.Reader, size int) error {
		pool := bufpool.New(bufpool.Options{Budget: 64 << 20})

		buf, err := pool.Get(ctx, size) // waits, in order, while the budget is spent
		if err != nil {
			return err
		}
		defer buf.Release()
		_, err = io.ReadFull(file, buf.Bytes())
		fmt.Printf("%s\n", buf.Bytes())
		return err
	}(context.Background(), strings.NewReader("a file"), 6))
	// Output:
	// a file
	// <nil>
}

func Example_debugPool() {
	var t printer
	pool := bufpool.New(bufpool.Options{Budget: 64 << 20, Debug: func(err error) { t.Error(err) }})
	defer pool.Close()

	buf, _ := pool.Get(context.Background(), 4096)
	buf.Release()
	buf.Release()
	// Output: bufpool: a buffer of 4096 bytes
}

func Example_compress() {
	mux := http.NewServeMux()
	mux.Handle("/", text)
	mux.HandleFunc("/secret", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store, no-transform")
		text(w, r)
	})
	server := &http.Server{Handler: httpcompress.Handler(mux)}
	for _, path := range []string{"/", "/secret"} {
		fmt.Printf("%s %q\n", path, get(server.Handler, path).Header().Get("Content-Encoding"))
	}
	// Output:
	// / "gzip"
	// /secret ""
}

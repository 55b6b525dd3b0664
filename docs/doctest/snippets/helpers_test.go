package snippets_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/headroom/headroom"
)

// govern gives a limit, which macOS and Windows would lack.
func govern() (stop func()) {
	stop, err := headroom.Start(headroom.Options{Limit: 1 << 30})
	if err != nil {
		log.Fatal(err)
	}
	return stop
}

var text http.HandlerFunc = func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, strings.Repeat("text ", 100)) }

func get(handler http.Handler, path string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest("GET", path, nil), httptest.NewRecorder()
	r.Header.Set("Accept-Encoding", "gzip")
	handler.ServeHTTP(w, r)
	return w
}

type shrinker struct{}

func (shrinker) Shrink() {}

type draftFile struct{ strings.Builder }

func (d *draftFile) Discard()            { fmt.Println("discarded") }
func (d *draftFile) Publish(note string) { fmt.Println("published", d.String(), "with", note) }

// A printer stands in for a testing.T. It leaves out the places in the source.
type printer struct{}

func (printer) Error(err error) {
	what, _, _ := strings.Cut(err.Error(), " from ")
	fmt.Println(what)
}

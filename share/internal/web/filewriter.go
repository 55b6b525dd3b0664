package web

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/headroom/headroom/share/internal/store"
	"github.com/headroom/headroom/share/internal/web/ration"
)

// A fileWriter learns from http.ServeContent which bytes a response will carry, if any, and only then counts it.
// It keeps the file's headers apart until that has succeeded.
type fileWriter struct {
	http.ResponseWriter
	header   http.Header
	begin    func(start, length int64) (*ration.Response, error) // nil for HEAD
	response *ration.Response
	refused  error
	failed   bool
}

var errResumedElsewhere = errors.New("the download goes on over another connection")

func (w *fileWriter) Header() http.Header { return w.header }

func (w *fileWriter) WriteHeader(status int) {
	if w.begin != nil && (status == http.StatusOK || status == http.StatusPartialContent) {
		first, _, _ := strings.Cut(strings.TrimPrefix(w.header.Get("Content-Range"), "bytes "), "-")
		start, _ := strconv.ParseInt(first, 10, 64) // 0 for the whole file, or for several ranges
		length, _ := strconv.ParseInt(w.header.Get("Content-Length"), 10, 64)
		if w.response, w.refused = w.begin(start, length); w.refused != nil {
			return
		}
	}
	maps.Copy(w.ResponseWriter.Header(), w.header)
	w.ResponseWriter.WriteHeader(status)
}

func (w *fileWriter) Write(p []byte) (int, error) {
	if w.refused != nil {
		return 0, w.refused
	}
	if w.response != nil && !w.response.Sending(len(p)) {
		return 0, errResumedElsewhere
	}
	n, err := w.ResponseWriter.Write(p)
	w.failed = err != nil
	return n, err
}

// ReadFrom spares a buffer and a copy for each download. ServeContent calls it through io.CopyN.
func (w *fileWriter) ReadFrom(r io.Reader) (int64, error) {
	if limited, ok := r.(*io.LimitedReader); ok {
		if file, ok := limited.R.(*watchedFile); ok {
			sent, readErr, writeErr := file.Send(w, limited.N)
			limited.N -= sent
			return sent, cmp.Or(file.note(readErr), writeErr)
		}
	}
	return io.Copy(struct{ io.Writer }{w}, r)
}

func (w *fileWriter) end() {
	if w.response != nil {
		w.response.End(w.failed)
	}
}

// A watchedFile keeps the error of a read, which http.ServeContent drops. For several ranges it is read on another goroutine.
type watchedFile struct {
	*store.File
	failure atomic.Pointer[error]
}

func (f *watchedFile) Read(p []byte) (int, error) {
	n, err := f.File.Read(p)
	return n, f.note(err)
}

func (f *watchedFile) note(err error) error {
	if err != nil && err != io.EOF {
		f.failure.Store(new(err))
	}
	return err
}

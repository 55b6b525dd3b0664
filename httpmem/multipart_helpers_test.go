package httpmem_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/headroom/headroom/httpmem"
)

const (
	uploadType = "multipart/form-data; boundary=B"
	uploadEnd  = "--B--\r\n"
)

func fieldPartHead(name string) string {
	return "--B\r\nContent-Disposition: form-data; name=\"" + name + "\"\r\n\r\n"
}

func filePartHead(name string) string {
	return "--B\r\nContent-Disposition: form-data; name=\"file\"; filename=\"" + name + "\"\r\n\r\n"
}

func fieldPart(name, value string) string  { return fieldPartHead(name) + value + "\r\n" }
func filePart(name, content string) string { return filePartHead(name) + content + "\r\n" }

// uploadRequest declares a length only for a body that is a *strings.Reader or the like.
func uploadRequest(contentType string, body io.Reader) *http.Request {
	r := httptest.NewRequest(http.MethodPost, "/", body)
	r.Header.Set("Content-Type", contentType)
	return r
}

// uploadResult is what a handler that reads everything gets.
type uploadResult struct {
	files  []string // name=content, of each file that read to a clean end
	fields url.Values
	err    error
}

func (u uploadResult) String() string {
	if u.err != nil {
		return u.err.Error()
	}
	return fmt.Sprintf("%q %s", u.files, u.fields.Encode())
}

func collectUpload(r *http.Request, limits httpmem.UploadLimits) (u uploadResult) {
	u.fields, u.err = httpmem.ReadUpload(r, limits, func(f *httpmem.UploadFile) error {
		content, err := io.ReadAll(f)
		if err == nil {
			u.files = append(u.files, f.Name+"="+string(content))
		}
		return err
	})
	return u
}

func collectUploadText(body string, limits httpmem.UploadLimits) uploadResult {
	return collectUpload(uploadRequest(uploadType, strings.NewReader(body)), limits)
}

func uploadStatus(err error) int {
	if refused, ok := errors.AsType[*httpmem.UploadError](err); ok {
		return refused.Status
	} else if err != nil {
		return http.StatusInternalServerError
	}
	return http.StatusOK
}

func wantUploadError(t *testing.T, err error, status int, words string) {
	t.Helper()
	if uploadStatus(err) != status || !strings.Contains(err.Error(), words) {
		t.Errorf("got %d, %v; want %d and %q", uploadStatus(err), err, status, words)
	}
}

// endlessUpload is head, and then text(0), text(1) and so on. It gives up at 256 MiB, so that a bug is only a failure.
type endlessUpload struct {
	head   string
	text   func(int) string
	next   int
	read   int
	onRead func()
}

func (e *endlessUpload) Read(p []byte) (n int, err error) {
	if e.read > 256<<20 {
		return 0, errors.New("nothing stopped this upload")
	}
	if e.onRead != nil {
		e.onRead()
	}
	for n < len(p) {
		if e.head == "" {
			e.head = e.text(e.next)
			e.next++
		}
		copied := copy(p[n:], e.head)
		e.head, n = e.head[copied:], n+copied
	}
	e.read += n
	return n, nil
}

func sameUploadText(text string) func(int) string { return func(int) string { return text } }

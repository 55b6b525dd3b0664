package httpmem_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/headroom/headroom/httpmem"
)

// The files hold what looks like a delimiter up to the next byte.
var (
	cutUploadFiles = map[string]string{"a": "one\r\n--Bx\r\n--B-x", "b--B--": "--By\r\ntwo"}
	cutUploadBody  = fieldPart("n", "1") + filePart("a", cutUploadFiles["a"]) + filePart("", "") +
		filePart("b--B--", cutUploadFiles["b--B--"]) + fieldPart("n", "2") + uploadEnd
)

// cutUploadSavers are ways to treat a file, none of which reports an error.
func cutUploadSavers(t *testing.T) map[string]func(*httpmem.UploadFile) error {
	return map[string]func(*httpmem.UploadFile) error{
		"reads nothing": func(*httpmem.UploadFile) error { return nil },
		"reads a little": func(f *httpmem.UploadFile) error {
			f.Read(make([]byte, 2))
			return nil
		},
		"reads blocks to the end": func(f *httpmem.UploadFile) error {
			var content []byte
			for block := make([]byte, 5); ; {
				n, err := io.ReadFull(f, block)
				content = append(content, block[:n]...)
				ended := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
				if ended && string(content) != cutUploadFiles[f.Name] {
					t.Errorf("%s ended cleanly as %q", f.Name, content)
				}
				if err != nil {
					return nil
				}
			}
		},
	}
}

// A proxy or a client can cut the form and still send a request that is complete.
func TestAFormCutAtAnyByteIsAnError(t *testing.T) {
	for _, body := range []string{cutUploadBody, strings.ReplaceAll(fieldPart("n", "1")+fieldPart("n", "2")+uploadEnd, "\r", "")} {
		for name, save := range cutUploadSavers(t) {
			for cut := range len(body) + 1 {
				want := http.StatusBadRequest
				if cut == len(body) || cut == len(strings.TrimSpace(body)) { // the last line end is optional
					want = http.StatusOK
				}
				_, err := httpmem.ReadUpload(uploadRequest(uploadType, strings.NewReader(body[:cut])), httpmem.UploadLimits{Files: 2}, save)
				if uploadStatus(err) != want {
					t.Errorf("%s, of %q: got %v, want %d", name, body[:cut], err, want)
				}
			}
		}
	}
}

func TestAConnectionCutAtAnyByteIsAnError(t *testing.T) {
	half := len(cutUploadBody) / 2
	framings := map[string]string{
		fmt.Sprint("Content-Length: ", len(cutUploadBody)): cutUploadBody,
		"Transfer-Encoding: chunked": fmt.Sprintf("%x\r\n%s\r\n%x\r\n%s\r\n0\r\n\r\n",
			half, cutUploadBody[:half], len(cutUploadBody)-half, cutUploadBody[half:]),
	}
	for name, save := range cutUploadSavers(t) {
		results := make(chan error)
		server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			_, err := httpmem.ReadUpload(r, httpmem.UploadLimits{Files: 2}, save)
			results <- err
		}))
		defer server.Close()
		for header, wire := range framings {
			for cut := range len(wire) + 1 {
				conn, err := net.Dial("tcp", server.Listener.Addr().String())
				if err != nil {
					t.Fatal(err)
				}
				fmt.Fprintf(conn, "POST / HTTP/1.1\r\nHost: test\r\nContent-Type: %s\r\n%s\r\n\r\n%s", uploadType, header, wire[:cut])
				conn.Close()
				want := http.StatusBadRequest
				if cut == len(wire) {
					want = http.StatusOK
				}
				if err := <-results; uploadStatus(err) != want {
					t.Errorf("%s, with %s, cut at %d of %d: got %v, want %d", name, header, cut, len(wire), err, want)
				}
			}
		}
	}
}

func TestALoneFileEndsCleanlyOnlyInAWholeRequest(t *testing.T) {
	body := filePart("a", "content") + fieldPart("note", "after the file") + "--B--"
	for cut := range len(body) {
		if got := collectUploadText(body[:cut], httpmem.UploadLimits{}); got.files != nil {
			t.Errorf("%q gave %q", body[:cut], got.files)
		}
	}
	if got := collectUploadText(filePart("a", "1")+filePart("b", "2")+uploadEnd, httpmem.UploadLimits{}); got.files != nil {
		t.Errorf("a request with too many files gave %q", got.files)
	}
}

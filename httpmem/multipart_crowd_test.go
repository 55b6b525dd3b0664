package httpmem

import (
	"errors"
	"io"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestACrowdOfUploadsSharesAFewReadAheadBuffers(t *testing.T) {
	body := "--E\r\nContent-Disposition: form-data; name=\"f\"; filename=\"a\"\r\n\r\n" + strings.Repeat("x", 200_000) + "\r\n--E--\r\n"
	holding := 0
	var upload func(depth int) error
	upload = func(depth int) error {
		r := httptest.NewRequest("POST", "/", strings.NewReader(body))
		r.Header.Set("Content-Type", "multipart/form-data; boundary=E")
		_, err := ReadUpload(r, UploadLimits{}, func(f *UploadFile) error {
			if _, err := io.CopyN(io.Discard, f, 20_000); err != nil {
				return err
			}
			if f.form.body.source.buffer != nil {
				holding++
			}
			if depth == 0 {
				return io.ErrShortWrite
			}
			return upload(depth - 1)
		})
		return err
	}
	if err := upload(2 * maxReadAheads); !errors.Is(err, io.ErrShortWrite) || holding == 0 || holding > maxReadAheads || len(readAheadSlots) > 0 {
		t.Errorf("%d uploads held a buffer, and %d still do; the error is %v", holding, len(readAheadSlots), err)
	}
}

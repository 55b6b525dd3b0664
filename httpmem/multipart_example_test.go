package httpmem_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptest"

	"github.com/headroom/headroom/httpmem"
)

func ExampleReadUpload() {
	checksum := func(w http.ResponseWriter, r *http.Request) {
		name, sum := "", sha256.New()
		fields, err := httpmem.ReadUpload(r, httpmem.UploadLimits{FileBytes: 1 << 10}, func(f *httpmem.UploadFile) error {
			name = f.Name
			_, err := io.Copy(sum, f)
			return err
		})
		if refused, ok := errors.AsType[*httpmem.UploadError](err); ok {
			http.Error(w, refused.Error(), refused.Status)
		} else if err != nil {
			http.Error(w, "the file could not be read", http.StatusInternalServerError)
		} else {
			fmt.Fprintf(w, "%s (%s): %.4x\n", name, fields.Get("note"), sum.Sum(nil))
		}
	}

	for _, size := range []int{1000, 2000} {
		var body bytes.Buffer
		form := multipart.NewWriter(&body)
		file, _ := form.CreateFormFile("file", "../../zeros.bin")
		file.Write(make([]byte, size))
		form.WriteField("note", "sent after the file")
		form.Close()

		r, w := httptest.NewRequest(http.MethodPost, "/", &body), httptest.NewRecorder()
		r.Header.Set("Content-Type", form.FormDataContentType())
		checksum(w, r)
		fmt.Print(w.Code, " ", w.Body)
	}
	// Output:
	// 200 zeros.bin (sent after the file): 541b3e9d
	// 413 upload refused: the file "zeros.bin" exceeds 1 KiB: send a smaller one, or raise UploadLimits.FileBytes
}

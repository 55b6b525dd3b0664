package web

import (
	"io"
	"math/rand/v2"
	"mime/multipart"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/headroom/headroom/httpmem"
)

// An upload's content is read past mime/multipart whenever that seems to hold nothing back. That rests on how it
// buffers, which Go does not promise, and a change would store a file in the wrong order with no error.
func TestUploadsAreReadAsMimeMultipartReadsThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...int) int { return from[random.IntN(len(from))] }
	filler := noise(1 << 16) // which has no period, so that a change of order shows
	for round := range 2000 {
		boundary := strings.Repeat("B", pick(1, 40, 70, 256))
		newline := "\r\n"[pick(0, 0, 1):]
		delimiter := newline + "--" + boundary
		arrivals := []string{"--" + boundary + newline + `Content-Disposition: form-data; name="file"; filename="a"` + newline + newline}
		for range 6 {
			lookalike := (delimiter + "-")[:pick(0, 0, random.IntN(len(delimiter)), len(delimiter), len(delimiter)+1)]
			size := pick(1, 2, 80, 300, 4096, 9000, 40_000) + random.IntN(3)
			arrivals = append(arrivals, "x"+filler[random.IntN(len(filler)-size):][:size]+lookalike)
		}
		end := "x" + delimiter + newline + `Content-Disposition: form-data; name="note"` + newline + newline + "n" + delimiter + "--" + newline
		cut := random.IntN(len(end))
		arrivals = append(arrivals, end[:cut], end[cut:])

		var got []string
		r := httptest.NewRequest("POST", "/", arriving(arrivals))
		r.Header.Set("Content-Type", "multipart/form-data; boundary="+boundary)
		fields, err := httpmem.ReadUpload(r, formLimits, func(file *httpmem.UploadFile) error {
			var content strings.Builder
			_, err := io.CopyBuffer(&content, file, make([]byte, pick(8<<10, 64<<10)))
			got = append(got, content.String())
			return err
		})
		if want := plainParts(arriving(arrivals), boundary); err != nil || !slices.Equal(append(got, fields["note"]...), want) {
			t.Fatalf("round %d differs from mime/multipart; the error is %v", round, err)
		}
	}
}

// arriving never gives more than one of the pieces to a read.
func arriving(pieces []string) io.Reader {
	var readers []io.Reader
	for _, piece := range pieces {
		readers = append(readers, strings.NewReader(piece))
	}
	return io.MultiReader(readers...)
}

func plainParts(body io.Reader, boundary string) (contents []string) {
	for parts := multipart.NewReader(body, boundary); ; {
		part, err := parts.NextRawPart()
		if err == io.EOF {
			return contents
		}
		contents = append(contents, string(must(io.ReadAll(must(part, err)))))
	}
}

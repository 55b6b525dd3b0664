package httpmem_test

import (
	"bytes"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/headroom/headroom/httpmem"
)

// drawUpload returns a form, what is in it, and the lowest limits that it meets.
func drawUpload(t *rapid.T) (body string, want uploadResult, needs httpmem.UploadLimits) {
	pieces := rapid.SampledFrom([]string{"a", "\r\n", "\n", "\r", "\x00", "--", "\r\n--Bx", "\r\n--B-x", strings.Repeat("x", 4090)})
	var buffer bytes.Buffer
	writer := multipart.NewWriter(&buffer)
	writer.SetBoundary("B")
	want.fields = url.Values{}
	for range rapid.IntRange(0, 6).Draw(t, "parts") {
		name := rapid.StringMatching(`[abé]{1,2}`).Draw(t, "name")
		content := strings.Join(rapid.SliceOfN(pieces, 0, 6).Draw(t, "content"), "")
		if rapid.Bool().Draw(t, "is a file") {
			part, _ := writer.CreateFormFile("file", name)
			io.WriteString(part, content)
			want.files = append(want.files, name+"="+content)
			needs.Files++
			needs.FileBytes = max(needs.FileBytes, int64(len(content)))
		} else {
			writer.WriteField(name, content)
			want.fields.Add(name, content)
			needs.Fields++
			needs.FieldBytes += int64(len(name) + len(content))
		}
	}
	writer.Close()
	needs.TotalBytes = int64(buffer.Len())
	return buffer.String(), want, needs
}

// A failure prints its seed, for -rapid.seed.
func TestAnUploadArrivesWholeOrIsRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		body, want, needs := drawUpload(t)
		status := http.StatusOK
		near := func(need int64) int64 {
			limit := max(1, need+rapid.SampledFrom([]int64{0, 0, 0, 0, 1, 1, 1000, -1}).Draw(t, "slack"))
			if limit < need {
				status = http.StatusRequestEntityTooLarge
			}
			return limit
		}
		limits := httpmem.UploadLimits{
			Files: int(near(int64(needs.Files))), FileBytes: near(needs.FileBytes),
			Fields: int(near(int64(needs.Fields))), FieldBytes: near(needs.FieldBytes), TotalBytes: near(needs.TotalBytes),
		}
		if status == http.StatusOK && rapid.Bool().Draw(t, "cut") {
			body, status = body[:rapid.IntRange(0, len(body)-len("-\r\n")).Draw(t, "at")], http.StatusBadRequest
			limits.FileBytes += 8 // a delimiter that is cut reads as content
			limits.FieldBytes += 8
		}
		split := rapid.IntRange(0, len(body)).Draw(t, "split")
		reader := io.MultiReader(strings.NewReader(body[:split]), iotest.HalfReader(strings.NewReader(body[split:])))

		got := collectUpload(uploadRequest(uploadType, reader), limits)
		if uploadStatus(got.err) != status || status == http.StatusOK && got.String() != want.String() {
			t.Fatalf("got %s; want %d, %s", got, status, want)
		}
		if !slices.Equal(got.files, want.files[:len(got.files)]) {
			t.Fatalf("%q ended cleanly, of %q", got.files, want.files)
		}
	})
}

// Whatever the body, the answer does not depend on how it arrives, and one that is accepted keeps the limits.
func FuzzReadUpload(f *testing.F) {
	f.Add(cutUploadBody)
	f.Add(strings.ReplaceAll(cutUploadBody, "\r", ""))
	f.Add("text\r\n" + strings.Replace(filePart("../a", "b25l"), "\r\n", "\r\nContent-Transfer-Encoding: base64\r\n", 1) + "--B--")
	f.Add(strings.Replace(fieldPart("a", "=41=\r\n"), "\r\n", "\r\nContent-Transfer-Encoding: quoted-printable\r\n", 1) + uploadEnd)
	limits := httpmem.UploadLimits{Files: 2, FileBytes: 32, Fields: 3, FieldBytes: 32, TotalBytes: 2000}
	f.Fuzz(func(t *testing.T, body string) {
		got := collectUploadText(body, limits)
		if got.err != nil {
			if uploadStatus(got.err) == http.StatusInternalServerError || got.fields != nil {
				t.Fatalf("got %v and %#v", got.fields, got.err)
			}
			return
		}
		if !strings.Contains("\n"+body, "\n--B--") || len(got.files) > limits.Files || len(got.fields) > limits.Fields {
			t.Fatalf("accepted %s", got)
		}
		slow := collectUpload(uploadRequest(uploadType, iotest.OneByteReader(strings.NewReader(body))), limits)
		if fmt.Sprint(slow) != fmt.Sprint(got) {
			t.Fatalf("got %s at once, and %s byte by byte", got, slow)
		}
	})
}

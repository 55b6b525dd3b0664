package httpmem_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/headroom/headroom/httpmem"
)

// segments returns at most the next of its sizes from each read, as a socket would.
type segments struct {
	io.Reader
	sizes []int
	reads int
}

func (s *segments) Read(p []byte) (int, error) {
	s.reads++
	return s.Reader.Read(p[:min(len(p), s.sizes[s.reads%len(s.sizes)])])
}

// collectInReadsOf is collectUpload with a buffer of that size.
func collectInReadsOf(size int, boundary string, body io.Reader) (u uploadResult) {
	limits := httpmem.UploadLimits{Files: 9, FileBytes: 4 << 20}
	u.fields, u.err = httpmem.ReadUpload(uploadRequest("multipart/form-data; boundary="+boundary, body), limits, func(f *httpmem.UploadFile) error {
		var content strings.Builder
		_, err := io.CopyBuffer(&content, f, make([]byte, size))
		if err == nil {
			u.files = append(u.files, f.Name+"="+content.String())
		}
		return err
	})
	return u
}

// wantTheParsersAnswer first makes the body's boundary, B, that many bytes long.
func wantTheParsersAnswer(t interface{ Fatalf(string, ...any) }, body string, length int, sizes []int, lastWithEOF bool) {
	boundary := strings.Repeat("B", length)
	body = strings.ReplaceAll(body, "--B", "--"+boundary)
	arriving := func() io.Reader {
		var r io.Reader = &segments{Reader: strings.NewReader(body), sizes: sizes}
		if lastWithEOF {
			r = iotest.DataErrReader(r)
		}
		return r
	}
	got, want := collectInReadsOf(1<<16, boundary, arriving()), collectInReadsOf(1<<10, boundary, arriving())
	if (got.err == nil) != (want.err == nil) || got.err == nil && got.String() != want.String() {
		t.Fatalf("large reads gave %.300s, and small ones %.300s", got, want)
	}
}

func TestLargeReadsGiveWhatSmallOnesDo(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"a", "\r", "\n", "\r\n", "-", "\r\n-", "\r\n--", "\r\n--Bx", "\r\n--B-x", "\n--B\n", "--B\r\n",
		strings.Repeat("x", 80), strings.Repeat("x", 80), strings.Repeat("x", 4090), strings.Repeat("x", 70_000),
		"\r\n" + filePartHead("next"), "\r\n" + fieldPartHead("note"),
	})
	rapid.Check(t, func(t *rapid.T) {
		body := filePart("first", strings.Join(rapid.SliceOfN(pieces, 3, 20).Draw(t, "content"), "")) + uploadEnd
		if rapid.Bool().Draw(t, "LF") {
			body = strings.ReplaceAll(body, "\r\n", "\n")
		}
		body = body[:len(body)-rapid.SampledFrom([]int{0, 0, 0, 1, 2, 3, 5, 8}).Draw(t, "cut")]
		length := rapid.SampledFrom([]int{1, 1, 40, 70, 256}).Draw(t, "boundary")
		sizes := rapid.SliceOfN(rapid.SampledFrom([]int{1, 2, 3, 7, 81, length, length + 4, 4096, 1 << 20}), 1, 5).Draw(t, "segments")
		wantTheParsersAnswer(t, body, length, sizes, rapid.Bool().Draw(t, "EOF with data"))
	})
}

// Each piece arrives in a read of its own, and each filler has its own letter, so that a change of order shows.
func TestLargeReadsKeepTheOrderOfWhatArrives(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		boundary := strings.Repeat("B", []int{1, 40, 70, 256}[random.IntN(4)])
		delimiter := "\r\n--" + boundary + "-"
		reads := []io.Reader{strings.NewReader(strings.Replace(filePartHead("a"), "B", boundary, 1))}
		want := "a="
		for letter := range byte(6) {
			lookalike := delimiter[:[]int{0, random.IntN(len(delimiter)), len(delimiter) - 1, len(delimiter)}[random.IntN(4)]]
			piece := strings.Repeat(string('a'+letter), 1+random.IntN(len(boundary)+20)) + lookalike
			reads, want = append(reads, strings.NewReader(piece)), want+piece
		}
		reads = append(reads, strings.NewReader("z\r\n--"+boundary+"--\r\n"))
		if got := collectInReadsOf(1<<16, boundary, io.MultiReader(reads...)); got.err != nil || got.files[0] != want+"z" {
			t.Fatalf("got %s, want %q", got, want+"z")
		}
	}
}

func TestADelimiterIsFoundWhereverAReadEnds(t *testing.T) {
	for _, newline := range []string{"\r\n", "\n"} {
		for length := 300; length < 400; length++ {
			content := strings.Repeat("x", length)
			body := strings.ReplaceAll(filePart("a", content)+fieldPart("note", "b")+uploadEnd, "\r\n", newline)
			got := collectInReadsOf(1<<16, "B", &segments{Reader: strings.NewReader(body), sizes: []int{100}})
			if want := fmt.Sprintf("%q note=b", []string{"a=" + content}); got.String() != want {
				t.Fatalf("%d bytes and %q: got %s", length, newline, got)
			}
		}
	}
}

func TestALargeBufferTakesFewReads(t *testing.T) {
	noise := make([]byte, 2<<20)
	rand.NewChaCha8([32]byte{}).Read(noise)
	for name, content := range map[string]string{"noise": string(noise), "text": strings.Repeat("a line of text\r\n", 130_001)} {
		body := &segments{Reader: strings.NewReader(filePart("a", content) + uploadEnd), sizes: []int{1 << 20}}
		got := collectInReadsOf(1<<20, "B", body)
		if got.err != nil || got.files[0] != "a="+content || body.reads > len(content)/(32<<10) {
			t.Errorf("%s: %d reads, %v", name, body.reads, got.err)
		}
	}
}

func FuzzLargeReads(f *testing.F) {
	f.Add("a\r\n--Bx\r\r\n"+fieldPart("a", "b")+uploadEnd, uint8(0), uint8(0), uint8(6), false)
	f.Add("\r\n--B--", uint8(0), uint8(2), uint8(200), true)
	f.Add("\r\n--B"+strings.Repeat("2", 200)+strings.Repeat("3", 300)+"\r\n"+uploadEnd, uint8(199), uint8(199), uint8(150), false)
	f.Fuzz(func(t *testing.T, rest string, length, first, second uint8, lastWithEOF bool) {
		if len(rest)+strings.Count(rest, "--B")*int(length) < 4<<10 { // how much framing passes depends on where reads end
			wantTheParsersAnswer(t, filePartHead("a")+strings.Repeat("x", 600)+rest, int(length)+1, []int{int(first) + 1, int(second) + 1}, lastWithEOF)
		}
	})
}

// The parser passes on a line that only looks like a delimiter, and keeps what follows it for the next read.
func TestContentStaysInOrderAfterALookalikeOfALongBoundary(t *testing.T) {
	for _, length := range []int{1, 60, 70, 256} {
		boundary := strings.Repeat("B", length)
		head := strings.Replace(filePartHead("a"), "B", boundary, 1)
		for _, lookalike := range []string{"text\r\n--" + boundary, "text\r\n--" + boundary + "-", "--" + boundary} {
			for after := 1; after < length+10; after++ {
				second, third := strings.Repeat("2", after), strings.Repeat("3", 600)
				body := io.MultiReader(strings.NewReader(head+lookalike), strings.NewReader(second), strings.NewReader(third),
					strings.NewReader("\r\n--"+boundary+"--\r\n"))
				var got strings.Builder
				_, err := httpmem.ReadUpload(uploadRequest("multipart/form-data; boundary="+boundary, body), httpmem.UploadLimits{},
					func(f *httpmem.UploadFile) error {
						_, err := io.Copy(&got, f)
						return err
					})
				if err != nil || got.String() != lookalike+second+third {
					t.Fatalf("a boundary of %d bytes, then a read of %d: got %q, %v", length, after, got.String(), err)
				}
			}
		}
	}
}

package httpmem_test

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/headroom/headroom/httpmem"
)

func TestUploadLimitsAreExact(t *testing.T) {
	body := fieldPart("ab", "123") + filePart("a", "1234") + filePart("b", "12345") + filePart("", "") + fieldPart("c", "4") + uploadEnd
	exact := httpmem.UploadLimits{Files: 2, FileBytes: 5, Fields: 3, FieldBytes: 7, TotalBytes: int64(len(body))}
	largest := httpmem.UploadLimits{Files: math.MaxInt, FileBytes: math.MaxInt64, Fields: math.MaxInt, FieldBytes: math.MaxInt64}
	for _, limits := range []httpmem.UploadLimits{exact, largest} {
		if got, want := collectUploadText(body, limits).String(), `["a=1234" "b=12345"] ab=123&c=4`; got != want {
			t.Errorf("%+v: got %s, want %s", limits, got, want)
		}
	}
	for name, lower := range map[string]func(*httpmem.UploadLimits, int){
		"Files":      func(l *httpmem.UploadLimits, by int) { l.Files -= by },
		"FileBytes":  func(l *httpmem.UploadLimits, by int) { l.FileBytes -= int64(by) },
		"Fields":     func(l *httpmem.UploadLimits, by int) { l.Fields -= by },
		"FieldBytes": func(l *httpmem.UploadLimits, by int) { l.FieldBytes -= int64(by) },
		"TotalBytes": func(l *httpmem.UploadLimits, by int) { l.TotalBytes -= int64(by) },
	} {
		limits := exact
		lower(&limits, 1)
		for _, length := range []int64{int64(len(body)), -1} {
			r := uploadRequest(uploadType, strings.NewReader(body))
			r.ContentLength = length
			wantUploadError(t, collectUpload(r, limits).err, http.StatusRequestEntityTooLarge, "raise UploadLimits."+name)
		}
		lower(&limits, 1<<20)
		wantUploadError(t, collectUploadText(body, limits).err, http.StatusInternalServerError, "negative")
	}
}

func TestOneUploadLimitIsEnoughForALargeFile(t *testing.T) {
	const size = 64 << 20
	for _, limits := range []httpmem.UploadLimits{{FileBytes: size}, {TotalBytes: size + 1000}} {
		content := io.LimitReader(&endlessUpload{text: sameUploadText(strings.Repeat("x", 4096))}, size)
		r := uploadRequest(uploadType, io.MultiReader(strings.NewReader(filePartHead("a")), content, strings.NewReader("\r\n"+uploadEnd)))
		var before, after runtime.MemStats
		var got int64
		runtime.ReadMemStats(&before)
		_, err := httpmem.ReadUpload(r, limits, func(f *httpmem.UploadFile) (err error) {
			got, err = io.Copy(io.Discard, f)
			return err
		})
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; err != nil || got != size || allocated > 256<<10 && !poolsDropAtRandom() {
			t.Errorf("%+v: read %d bytes and allocated %d: %v", limits, got, allocated, err)
		}
	}
}

// poolsDropAtRandom reports the race detector, under which a sync.Pool throws away a quarter of what it is given.
func poolsDropAtRandom() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func TestSaveGetsNothingPastTheFileLimit(t *testing.T) {
	r := uploadRequest(uploadType, strings.NewReader(filePart("a", "123456")+uploadEnd))
	_, err := httpmem.ReadUpload(r, httpmem.UploadLimits{FileBytes: 4}, func(f *httpmem.UploadFile) error {
		if content, err := io.ReadAll(f); string(content) != "1234" || err == nil {
			t.Errorf("read %q, %v", content, err)
		}
		return nil
	})
	wantUploadError(t, err, http.StatusRequestEntityTooLarge, `"a" exceeds 4 B`)
}

func TestAnUploadPastMaxBytesReaderIsTooLarge(t *testing.T) {
	r := uploadRequest(uploadType, strings.NewReader(filePart("a", "123456")+uploadEnd))
	r.Body = http.MaxBytesReader(nil, r.Body, 20)
	wantUploadError(t, collectUpload(r, httpmem.UploadLimits{}).err, http.StatusRequestEntityTooLarge, "MaxBytesReader")
}

func TestHostileUploadsAreRefusedEarlyInBoundedMemory(t *testing.T) {
	const (
		framing = 16 << 10
		stated  = 3<<20 + 1000*200 + 1<<20 // the bound in docs/uploads.md, at the default limits
	)
	filler := sameUploadText(strings.Repeat("x", 4096))
	distinctHeader := func(i int) string { return strconv.FormatInt(int64(i), 36) + ":\n" }
	var manyHeaders strings.Builder
	for i := 0; manyHeaders.Len() < 8000; i++ {
		manyHeaders.WriteString(distinctHeader(i))
	}
	for name, c := range map[string]struct {
		head     string
		text     func(int) string
		mostRead int
	}{
		"preamble":      {"", sameUploadText("\r\n"), framing},
		"epilogue":      {uploadEnd, filler, framing},
		"one header":    {"--B\r\nX: ", filler, framing},
		"folded header": {"--B\r\nX: x\r\n", sameUploadText(" x\r\n"), framing},
		"many headers":  {"--B\r\n", distinctHeader, framing},
		"one field":     {fieldPartHead("a"), filler, 1<<20 + framing},
		"one file":      {filePartHead("a"), filler, 32<<20 + framing},
		"many fields":   {"", func(i int) string { return fieldPart(strconv.Itoa(i), "") }, 64 << 10},
		"many files":    {"", sameUploadText(filePart("a", "")), framing},
		"empty inputs":  {"", sameUploadText(filePart("", "")), 80 << 10},
		"long names":    {"", func(i int) string { return fieldPart(fmt.Sprintf("%07000d", i), "") }, 1<<20 + 2*framing},
		"padded names": {"", func(i int) string {
			return fmt.Sprintf("--B\r\nContent-Disposition: form-data;%7000s=%d\r\n\r\n\r\n", "name", i)
		}, 8 << 20},
		"heavy parts": {"", sameUploadText(strings.Replace(fieldPart("a", strings.Repeat("x", 8000)), "\r\n", "\r\n"+manyHeaders.String(), 1)), 3 << 20},
	} {
		body := &endlessUpload{head: c.head, text: c.text}
		base, most, reads := liveUploadHeap(), int64(0), 0
		body.onRead = func() {
			if reads++; reads%(1+c.mostRead/4096/20) == 0 {
				most = max(most, liveUploadHeap()-base)
			}
		}
		_, err := httpmem.ReadUpload(uploadRequest(uploadType, body), httpmem.UploadLimits{}, func(*httpmem.UploadFile) error { return nil })
		t.Logf("%s: read %d bytes, held %d: %v", name, body.read, most, err)
		if uploadStatus(err) != http.StatusRequestEntityTooLarge || len(err.Error()) > 300 || body.read > c.mostRead || most > stated {
			t.Errorf("%s: want 413 with a short message, within %d bytes read and %d held", name, c.mostRead, stated)
		}
	}
}

func liveUploadHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func BenchmarkReadUpload(b *testing.B) {
	body := filePart("a", strings.Repeat("some text\r\n", 1<<20)) + uploadEnd
	b.SetBytes(int64(len(body)))
	b.ReportAllocs()
	for b.Loop() {
		r := uploadRequest(uploadType, strings.NewReader(body))
		if _, err := httpmem.ReadUpload(r, httpmem.UploadLimits{}, func(*httpmem.UploadFile) error { return nil }); err != nil {
			b.Fatal(err)
		}
	}
}

package httpcompress

import (
	"bytes"
	"flag"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"pgregory.net/rapid"
)

func TestRandomWritesAndFlushesRoundTrip(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		seed.Set("1")
		defer seed.Set("0")
	}
	const most = 2*blockSize + 2
	// Short periods tempt zstd to use the offsets that a frame starts with.
	sources := [][]byte{text(2 * most), noise(2 * most), make([]byte, 2*most), bytes.Repeat([]byte("abcd"), most),
		bytes.Repeat([]byte("abcdefgh"), most)}
	sizes := rapid.OneOf(rapid.IntRange(0, 300), rapid.IntRange(0, 5000), rapid.IntRange(blockSize-2, blockSize+2), rapid.IntRange(0, most))

	rapid.Check(t, func(t *rapid.T) {
		accept := rapid.SampledFrom([]string{"gzip", "zstd", "gzip, zstd", "identity"}).Draw(t, "accept")
		minSize := rapid.SampledFrom([]int{0, defaultMinSize, 2000}).Draw(t, "minSize")
		rec := httptest.NewRecorder()
		var written []byte
		read := func() ([]byte, error) {
			return decode(rec.Header().Get("Content-Encoding"), bytes.NewReader(rec.Body.Bytes()))
		}
		Handler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if rapid.Bool().Draw(t, "typed") {
				w.Header().Set("Content-Type", "text/plain")
			}
			for range rapid.IntRange(0, 12).Draw(t, "steps") {
				p := sources[rapid.IntRange(0, len(sources)-1).Draw(t, "source")]
				p = p[rapid.IntRange(0, most).Draw(t, "offset"):][:sizes.Draw(t, "size")]
				written = append(written, p...)
				if rapid.Bool().Draw(t, "copy") {
					if n, err := w.(io.ReaderFrom).ReadFrom(bytes.NewReader(p)); n != int64(len(p)) || err != nil {
						t.Fatalf("ReadFrom of %d bytes: %d, %v", len(p), n, err)
					}
				} else if n, err := w.Write(p); n != len(p) || err != nil {
					t.Fatalf("Write of %d bytes: %d, %v", len(p), n, err)
				}
				if rapid.Bool().Draw(t, "flush") {
					w.(http.Flusher).Flush()
					if got, _ := read(); !bytes.Equal(got, written) {
						t.Fatalf("%d bytes can be read of the %d flushed", len(got), len(written))
					}
				}
				if rapid.Bool().Draw(t, "displace") {
					displace()
				}
			}
		}), MinSize(minSize)).ServeHTTP(rec, request(accept))
		if got, err := read(); err != nil || !bytes.Equal(got, written) {
			t.Fatalf("read %d bytes and %v, want the %d written", len(got), err, len(written))
		}
	})
}

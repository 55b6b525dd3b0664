package httpcompress

import (
	"bytes"
	"log/slog"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// zstdWorks reports whether the library's blocks can be joined into one frame. The library does not promise that, the
// program picks its version, and a reader would not notice the wrong bytes.
var zstdWorks = sync.OnceValue(func() bool {
	works := joinsBlocks(newZstdEncoder())
	if !works {
		slog.Warn("headroom: httpcompress cannot use the zstd of this version of klauspost/compress, and offers only gzip")
	}
	return works
})

// joinsBlocks makes a frame from blocks that each start the encoder afresh, and reads it back. Some of them repeat at
// the offsets that a frame starts with, 1, 4 and 8, and those between leave the reader with other offsets.
func joinsBlocks(e encoder) bool {
	var s stream
	var frame, want []byte
	for _, unit := range []string{"a", "abcd", "abcdefgh"} {
		for _, block := range []string{
			strings.Repeat("other", 9) + strings.Repeat("offsets", 9) + strings.Repeat("altogether", 9),
			strings.Repeat(unit, 40),
			"-" + strings.Repeat(unit, 40) + strings.Repeat("+"+unit+unit, 9),
		} {
			frame = append(frame, e.encode(&s, []byte(block), false, false)...)
			want, s.started = append(want, block...), true
		}
	}
	reader, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
	must(err)
	defer reader.Close()
	got, err := reader.DecodeAll(append(frame, zstdEnd...), nil)
	return err == nil && bytes.Equal(got, want)
}

package httpcompress

import (
	"bytes"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func TestZstdIsOneFrameWithASmallWindow(t *testing.T) {
	rec := httptest.NewRecorder()
	Handler(busy("text/plain", text(300_000), 7000)).ServeHTTP(rec, request("zstd"))
	var header zstd.Header
	if err := header.Decode(rec.Body.Bytes()); err != nil || header.WindowSize != 1<<zstdWindowLog {
		t.Fatalf("the window is %d, and the error %v", header.WindowSize, err)
	}
	rest := rec.Body.Bytes()[header.HeaderSize:]
	for last := false; !last; {
		bits := int(rest[0]) | int(rest[1])<<8 | int(rest[2])<<16
		size := bits >> 3
		if repeatsOneByte := bits>>1&3 == 1; repeatsOneByte {
			size = 1
		}
		last, rest = bits&1 == 1, rest[3+size:]
	}
	if len(rest) > 0 {
		t.Errorf("%d bytes follow the first frame", len(rest))
	}
	expect(t, rec.Result(), "zstd", text(300_000))
}

// A trustingEncoder ends with a valid block that relies on the offset 1 that a frame starts with.
type trustingEncoder struct{ encoder }

func (e trustingEncoder) encode(s *stream, block []byte, resumed, last bool) []byte {
	if len(block) != 40 {
		return e.encoder.encode(s, block, resumed, last)
	}
	// One literal, and one sequence that copies 39 bytes from the most recent offset.
	return []byte{8<<3 | 2<<1, 0, 0, 1 << 3, block[0], 1, 0x54, 1, 0, 34, 0b10}
}

func TestTheLibrarysBlocksCanBeJoined(t *testing.T) {
	if !joinsBlocks(newZstdEncoder()) {
		t.Error("the library's blocks cannot be joined")
	}
	forty := []byte("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa")
	rec := httptest.NewRecorder()
	rec.WriteString(zstdHeader + string(trustingEncoder{}.encode(nil, forty, false, false)) + zstdEnd)
	if got, err := decode("zstd", rec.Body); err != nil || string(got) != string(forty) {
		t.Fatalf("first in a frame, the trusting block gives %q and %v", got, err)
	}
	if joinsBlocks(trustingEncoder{newZstdEncoder()}) {
		t.Error("an encoder that trusts the first offsets passed the check")
	}
}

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

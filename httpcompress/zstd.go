package httpcompress

import "github.com/klauspost/compress/zstd"

var zstdCoding = &coding{name: "zstd", encoders: newEncoderPool(newZstdEncoder)}

const (
	// Browsers accept a window of up to 8 MiB (RFC 9659), but every encoder would hold one.
	zstdWindowLog = 17
	// zstdHeader opens a frame with that window, and no size, checksum or dictionary (RFC 8878).
	zstdHeader = "\x28\xb5\x2f\xfd\x00" + string(rune((zstdWindowLog-10)<<3))
	// zstdEnd is an empty block marked as the last.
	zstdEnd = "\x01\x00\x00"
)

// A zstdEncoder writes blocks that any other can follow in the same frame, because some clients read only one frame.
//
// An encoder that takes over a stream starts a frame of its own, whose header is dropped. Its blocks refer to no
// earlier data or tables. That leaves the reader's three recent offsets, and the library spells out the first three
// offsets of every block, as its own WithConcurrentBlocks needs it to.
type zstdEncoder struct {
	zstd  *zstd.Encoder
	out   sink
	fresh bool // the library has yet to write its frame header
}

func newZstdEncoder() encoder {
	z, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<zstdWindowLog),
		zstd.WithEncoderConcurrency(1), zstd.WithLowerEncoderMem(true), zstd.WithEncoderCRC(false))
	must(err)
	return &zstdEncoder{zstd: z}
}

func (e *zstdEncoder) encode(s *stream, block []byte, resumed, last bool) []byte {
	e.out = e.out[:0]
	if !resumed {
		e.zstd.Reset(&e.out)
		e.fresh = true
	}
	_, err := e.zstd.Write(block)
	must(err)
	if !s.started && last && len(block) > 0 {
		// The library's own frame states the size, so the reader needs no larger a window than that.
		must(e.zstd.Close())
		return e.out
	}
	must(e.zstd.Flush())
	if len(block) == 0 && !s.started {
		e.out = append(e.out, zstdHeader...)
	}
	if last {
		e.out = append(e.out, zstdEnd...)
	}
	if len(block) == 0 || !e.fresh {
		return e.out
	}
	e.fresh = false
	if !s.started {
		return e.out
	}
	var header zstd.Header
	must(header.Decode(e.out))
	return e.out[header.HeaderSize:]
}

package httpcompress

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/klauspost/compress/flate"
)

var gzipCoding = &coding{name: "gzip", encoders: newEncoderPool(newGzipEncoder)}

// gzipHeader says deflate, with no name, time or system (RFC 1952).
const gzipHeader = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"

// A gzipEncoder ends each block on a byte boundary, where any other can carry on the same member.
type gzipEncoder struct {
	deflate *flate.Writer
	out     sink
}

func newGzipEncoder() encoder {
	deflate, err := flate.NewWriter(nil, flate.DefaultCompression)
	must(err)
	return &gzipEncoder{deflate: deflate}
}

func (e *gzipEncoder) encode(s *stream, block []byte, resumed, last bool) []byte {
	e.out = e.out[:0]
	if !s.started {
		e.out = append(e.out, gzipHeader...)
	}
	if !resumed {
		e.deflate.ResetDict(&e.out, tail(s.history.bytes, historyFor(block)))
	}
	_, err := e.deflate.Write(block)
	must(err)
	s.checksum = crc32.Update(s.checksum, crc32.IEEETable, block)
	s.size += uint32(len(block))
	if !last {
		must(e.deflate.Flush())
		remember(&s.history, block)
		return e.out
	}
	must(e.deflate.Close())
	e.out = binary.LittleEndian.AppendUint32(e.out, s.checksum)
	e.out = binary.LittleEndian.AppendUint32(e.out, s.size)
	return e.out
}

// historyFor returns how much history is worth having beside block. Reading it into an encoder costs nearly as much
// as compressing it, so a short event gets little.
func historyFor(block []byte) int { return min(max(4*len(block), 2<<10), 16<<10) }

// remember adds block to history, and keeps what another block of its size would use.
func remember(history *buffer, block []byte) {
	keep := historyFor(block)
	block = tail(block, keep)
	older := tail(history.bytes, keep-len(block))
	next := newBuffer(len(older) + len(block))
	next.bytes = append(append(next.bytes, older...), block...)
	history.release()
	*history = next
}

// tail returns the last n bytes of p, or all of it.
func tail(p []byte, n int) []byte { return p[max(len(p)-n, 0):] }

package store

import (
	"bytes"
	"io"
	"testing"
)

const benchmarkSize = 128 << 20

func BenchmarkPut(b *testing.B) {
	s, data := open(b, tempPath(b), Options{}), noiseBytes(1, benchmarkSize)
	b.SetBytes(benchmarkSize)
	b.ReportAllocs()
	for b.Loop() {
		_, err := s.Put(b.Context(), Entry{}, bytes.NewReader(data))
		check(b, err)
	}
}

func BenchmarkRead(b *testing.B) {
	s := open(b, tempPath(b), Options{})
	e := put(b, s, Entry{}, noiseBytes(1, benchmarkSize))
	b.SetBytes(benchmarkSize)
	b.ReportAllocs()
	for b.Loop() {
		file, err := s.OpenFile(b.Context(), e.ID)
		check(b, err)
		_, err, _ = file.Send(io.Discard, e.Size)
		check(b, err)
		check(b, file.Close())
	}
}

package main

import (
	"bytes"
	"sync"

	"example.com/shop/wire"
)

var (
	sniffMu sync.Mutex
	magics  [][]byte
	samples [][]byte
)

func sniff(data []byte) {
	sniffMu.Lock()
	defer sniffMu.Unlock()
	if len(samples) < 4 {
		samples = append(samples, data)
	}
	magics = append(magics, data[:8]) // leak: subslice/global
}

type index struct {
	mu      sync.Mutex
	kinds   map[string]int
	offsets map[string]int
}

func (x *index) add(data []byte) {
	text := wire.Text(data)
	x.mu.Lock()
	defer x.mu.Unlock()
	x.kinds[text[:2]]++
	x.offsets[text[:32]] = len(text) // leak: subslice/key
}

func (s *server) receive(data []byte) {
	head, _, _ := bytes.Cut(data, []byte(","))
	s.audit.Record("upload", head)
}

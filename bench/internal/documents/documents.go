// Package documents holds the pointer-heavy store that several workloads serve from.
package documents

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"strconv"

	"github.com/headroom/headroom/bench/internal/workers"
)

// A Store is a heap of small objects full of pointers, like a cache of
// parsed JSON or syntax trees. It is the costliest kind to collect.
type Store struct {
	shards [workers.Count]documentShard
}

type documentShard struct {
	random    *rand.Rand
	documents []document
	text      []byte
}

type document struct {
	root *field
	sum  uint32 // of its text
}

// A field takes 48 bytes, and its name 16 more.
type field struct {
	name        string
	value       int64
	left, right *field
}

const (
	fieldsPerDocument = 64
	// Size is what a document takes, and so what one request allocates.
	Size = fieldsPerDocument * (48 + 16)
)

// New returns a store that holds about that many bytes.
func New(bytes int) *Store {
	store := new(Store)
	workers.Run(func(w int) error {
		s := &store.shards[w]
		s.random = rand.New(rand.NewPCG(3, uint64(w)))
		s.documents = make([]document, max(1, bytes/Size/workers.Count))
		for i := range s.documents {
			s.documents[i] = s.newDocument()
		}
		return nil
	})
	return store
}

// Serve answers n requests, shared among the workers.
func (store *Store) Serve(n int) error {
	return workers.Run(func(w int) error {
		for range (n + workers.Count - 1) / workers.Count {
			if err := store.Answer(w); err != nil {
				return err
			}
		}
		return nil
	})
}

// Answer serves one request from that worker's documents. It renders one,
// checks the text, and replaces the document with a new version.
func (store *Store) Answer(worker int) error {
	s := &store.shards[worker]
	i := s.random.IntN(len(s.documents))
	if s.checksum(s.documents[i].root) != s.documents[i].sum {
		return fmt.Errorf("document %d changed", i)
	}
	s.documents[i] = s.newDocument()
	return nil
}

func (s *documentShard) newDocument() document {
	root := s.newFields(fieldsPerDocument)
	return document{root, s.checksum(root)}
}

func (s *documentShard) newFields(n int) *field {
	if n == 0 {
		return nil
	}
	bits := s.random.Uint64()
	var name [16]byte
	return &field{
		name:  string(strconv.AppendUint(append(name[:0], "field-"...), bits>>24|1<<39, 16)),
		value: int64(bits & 0xffff),
		left:  s.newFields(n / 2),
		right: s.newFields(n - 1 - n/2),
	}
}

func (s *documentShard) checksum(root *field) uint32 {
	s.text = root.render(s.text[:0])
	return crc32.ChecksumIEEE(s.text)
}

func (f *field) render(text []byte) []byte {
	if f == nil {
		return text
	}
	text = append(f.left.render(text), f.name...)
	text = strconv.AppendInt(append(text, '='), f.value, 10)
	return f.right.render(append(text, '\n'))
}

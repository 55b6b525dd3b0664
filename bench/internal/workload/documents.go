package workload

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"strconv"
)

// A documentStore is a heap of small objects full of pointers, like a cache of
// parsed JSON or syntax trees. It is the costliest kind to collect.
type documentStore struct {
	shards [workers]documentShard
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
	documentSize      = fieldsPerDocument * (48 + 16)
)

func newDocumentStore(bytes int) *documentStore {
	store := new(documentStore)
	inParallel(func(w int) error {
		s := &store.shards[w]
		s.random = rand.New(rand.NewPCG(3, uint64(w)))
		s.documents = make([]document, max(1, bytes/documentSize/workers))
		for i := range s.documents {
			s.documents[i] = s.newDocument()
		}
		return nil
	})
	return store
}

// serve answers n requests. Each renders a document, checks the text, and
// replaces the document with a new version.
func (store *documentStore) serve(n int) error {
	return inParallel(func(w int) error {
		s := &store.shards[w]
		for range (n + workers - 1) / workers {
			i := s.random.IntN(len(s.documents))
			if s.checksum(s.documents[i].root) != s.documents[i].sum {
				return fmt.Errorf("document %d changed", i)
			}
			s.documents[i] = s.newDocument()
		}
		return nil
	})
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

package documents

import "fmt"

// Copy makes, checks and drops n copies of that worker's documents.
func (store *Store) Copy(worker, n int) error {
	s := &store.shards[worker]
	for range n {
		original := s.documents[s.random.IntN(len(s.documents))].root
		if copied := original.clone(); copied.total() != original.total() {
			return fmt.Errorf("a copy of %s differs", original.name)
		}
	}
	return nil
}

func (f *field) clone() *field {
	if f == nil {
		return nil
	}
	return &field{name: f.name, value: f.value, left: f.left.clone(), right: f.right.clone()}
}

func (f *field) total() int64 {
	if f == nil {
		return 0
	}
	return f.value + f.left.total() + f.right.total()
}

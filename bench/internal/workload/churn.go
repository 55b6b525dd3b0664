package workload

import "fmt"

// Beside busy, which spends most of its time rendering, this does little but allocate. The two bracket what a larger
// heap can save.
var churningHeap = Workload{
	Name:  "churn",
	About: "20 MiB of small linked objects stay, while short-lived ones are made as fast as two workers can",
	Kind:  Busy,
	Limit: busyHeap.Limit,
	run:   runChurn,
}

const churnRequests = 400_000

func runChurn(p *process) error {
	store := newDocumentStore(p.scaled(busyLive))
	return inParallel(func(w int) error {
		s := &store.shards[w]
		for range p.scaled(churnRequests) / workers {
			original := s.documents[s.random.IntN(len(s.documents))].root
			if copied := original.clone(); copied.total() != original.total() {
				return fmt.Errorf("a copy of %s differs", original.name)
			}
		}
		return nil
	})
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

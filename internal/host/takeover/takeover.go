// Package takeover is the rule for what a process has only one of, such as the governor and the recorder: a second
// Start takes it over, and its stop hands it back, in any order.
package takeover

import (
	"slices"
	"sync"
)

// A Stack holds the requests that have not been withdrawn. The last one is in charge.
type Stack[Request any] struct {
	sync.Mutex // is held during each handover, so it also guards what that changes
	requests   []*Request
}

// Push puts r in charge, and returns what withdraws it, which may be called twice. Whenever that changes who is in
// charge, handOver is called with the successor, or with nil if there is none.
func (s *Stack[Request]) Push(r *Request, handOver func(to *Request)) (withdraw func()) {
	s.Lock()
	defer s.Unlock()
	s.requests = append(s.requests, r)
	handOver(r)
	return func() {
		s.Lock()
		defer s.Unlock()
		inCharge := s.last() == r
		s.requests = slices.DeleteFunc(s.requests, func(other *Request) bool { return other == r })
		if inCharge {
			handOver(s.last())
		}
	}
}

func (s *Stack[Request]) last() *Request {
	if len(s.requests) == 0 {
		return nil
	}
	return s.requests[len(s.requests)-1]
}

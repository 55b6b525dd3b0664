package bufpool

import (
	"fmt"
	"math/bits"
	"sync"

	"github.com/headroom/headroom/internal/bytesize"
)

// space is the address space that pools have mapped and do not use. None of it is resident. It is never unmapped, since
// a stale slice would then fault, so all pools share it: a program that makes many does not run out.
var space addressSpace

type addressSpace struct {
	mu     sync.Mutex
	vacant extents
}

// minMapping is 16 MiB where addresses are scarce, and otherwise 256 MiB.
const minMapping = 1 << 20 << (bits.UintSize / 8)

func (s *addressSpace) take(size int) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if mem := s.vacant.take(size); mem != nil {
		return mem, nil
	}
	// Powers of two, so that ever larger requests do not each leave a mapping behind.
	mem, err := mapPages(max(minMapping, 1<<bits.Len(uint(size-1))))
	if err != nil {
		mem, err = mapPages(size)
	}
	if err != nil {
		return nil, fmt.Errorf("bufpool: cannot map %s: %w", bytesize.Format(int64(size)), err)
	}
	s.vacant.add(mem)
	return s.vacant.take(size), nil
}

// give returns the pages of mem to the system, and keeps its addresses.
func (s *addressSpace) give(mem []byte) {
	discardPages(mem)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.vacant.add(mem)
}

// touchPages makes mem resident.
func touchPages(mem []byte) {
	for i := 0; i < len(mem); i += pageSize {
		mem[i] = 0
	}
}

package bufpool

import (
	"fmt"
	"math/bits"
	"slices"
	"sync"

	"github.com/headroom/headroom/internal/bytesize"
)

// space is the address space that pools have mapped and do not use. None of it is resident. It is never unmapped, since
// a stale slice would then fault, so all pools share it: a program that makes many does not run out.
var space addressSpace

type addressSpace struct {
	mu     sync.Mutex
	vacant extents
	union  extents // scratch, for stitch
	pieces [][]byte
}

// minMapping is 16 MiB where addresses are scarce, and otherwise 256 MiB.
const minMapping = 1 << 20 << (bits.UintSize / 8)

// minStitched is the size from which the page faults saved are worth the search in [addressSpace.stitch].
const minStitched = 256 << 10

// take returns size bytes, of which as many as possible are cut from a pool's free pages and so are resident already.
func (s *addressSpace) take(size int, free *extents) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if mem := s.stitch(size, free); mem != nil {
		s.vacant.cut(mem)
		free.cut(mem)
		return mem, nil
	}
	if mem := s.vacant.take(size); mem != nil {
		return mem, nil
	}
	// Powers of two, so that ever larger requests do not each leave a mapping behind.
	mem, err := mapPages(max(minMapping, 1<<bits.Len(uint(size-1))), true)
	if err != nil {
		mem, err = mapPages(size, false)
	}
	if err != nil {
		return nil, fmt.Errorf("bufpool: cannot map %s: %w", bytesize.Format(int64(size)), err)
	}
	s.vacant.add(mem)
	return s.vacant.take(size), nil
}

// stitch returns the range of free pages and vacant addresses that has the most free pages, or nil if none has much.
// A full pool's idle memory lies in pieces between the buffers in use. To swap those for new pages at each large request
// would cost more than make does.
func (s *addressSpace) stitch(size int, free *extents) (best []byte) {
	if size < minStitched || free.bytes == 0 {
		return nil
	}
	s.pieces = append(append(s.pieces[:0], s.vacant.ranges...), free.ranges...)
	slices.SortFunc(s.pieces, byAddress)
	s.union = extents{ranges: s.union.ranges[:0]}
	for _, piece := range s.pieces {
		s.union.add(piece)
	}
	most := 0
	for _, piece := range free.ranges {
		around := s.union.ranges[s.union.after(address(piece))]
		if len(piece) < size/32 || len(around) < size {
			continue
		}
		mem := around[min(int(address(piece)-address(around)), len(around)-size):][:size]
		if resident := free.within(mem); resident > most {
			best, most = mem, resident
		}
	}
	return best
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

package bufpool

import "math/bits"

// A freeList has every idle block by size, newest first. It also lists those that were claimed through a hint since,
// and finds that out when it comes to them.
type freeList struct {
	bins  [bins]*block
	bytes int64 // of all that is listed, held or not
}

const (
	smallBins = 16 // one for each power of two under a page
	bins      = smallBins + 61
)

// binOf returns where blocks of a size are listed. Large sizes share bins; a prime keeps the powers of two apart.
func binOf(size int) int {
	if size < pageSize {
		return bits.Len(uint(size)) % smallBins
	}
	return smallBins + size/pageSize%(bins-smallBins)
}

// push makes a held block idle. If reserve is set, no hint can claim it.
func (s *freeList) push(b *block, reserve bool) {
	size := b.size.Load()
	bin := &s.bins[binOf(int(size))]
	b.next, *bin = *bin, b
	s.bytes += size
	state := b.state.Load()&^flags | listed
	if reserve {
		state |= reserved
	}
	b.state.Store(state)
}

// remove unlinks the block at link, and returns it if it was idle.
func (s *freeList) remove(link **block) *block {
	b := *link
	*link, b.next = b.next, nil
	s.bytes -= b.size.Load()
	if b.unlist() {
		return b
	}
	return nil
}

// pop returns an idle block from a bin, or nil.
func (s *freeList) pop(bin int) *block {
	for s.bins[bin] != nil {
		if b := s.remove(&s.bins[bin]); b != nil {
			return b
		}
	}
	return nil
}

// removeIf unlinks the blocks that match, from the given bin on, and appends the idle ones to idle.
func (s *freeList) removeIf(idle []*block, from int, match func(*block) bool) []*block {
	for bin := from; bin < bins && s.bytes > 0; bin++ {
		for link := &s.bins[bin]; *link != nil; {
			if !match(*link) {
				link = &(*link).next
			} else if b := s.remove(link); b != nil {
				idle = append(idle, b)
			}
		}
	}
	return idle
}

func (s *freeList) idleBytes() (bytes int64) {
	for _, b := range &s.bins {
		for ; b != nil; b = b.next {
			if b.state.Load()&held == 0 {
				bytes += b.size.Load()
			}
		}
	}
	return bytes
}

package bufpool

import (
	"cmp"
	"slices"
	"sort"
	"unsafe"
)

// extents is a set of free ranges of mapped memory, in order of address, with neighbours joined.
// The capacity of each runs to the end of its mapping, so that two mappings are never joined.
type extents struct {
	ranges [][]byte
	bytes  int64
}

func address(mem []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(mem))) }

func end(mem []byte) uintptr { return address(mem) + uintptr(len(mem)) }

func byAddress(a, b []byte) int { return cmp.Compare(address(a), address(b)) }

func adjoins(low, high []byte) bool {
	return cap(low) > len(low) && end(low) == address(high)
}

// after returns the index of the first range that ends after an address.
func (e *extents) after(at uintptr) int {
	return sort.Search(len(e.ranges), func(i int) bool { return end(e.ranges[i]) > at })
}

func (e *extents) add(mem []byte) {
	e.bytes += int64(len(mem))
	i := e.after(address(mem))
	if i < len(e.ranges) && adjoins(mem, e.ranges[i]) {
		mem = mem[:len(mem)+len(e.ranges[i])]
		e.ranges = slices.Delete(e.ranges, i, i+1)
	}
	if i > 0 && adjoins(e.ranges[i-1], mem) {
		e.ranges[i-1] = e.ranges[i-1][:len(e.ranges[i-1])+len(mem)]
	} else {
		e.ranges = slices.Insert(e.ranges, i, mem)
	}
}

// take returns the lowest range of the given size, or nil.
func (e *extents) take(size int) []byte {
	for i, mem := range e.ranges {
		if len(mem) < size {
			continue
		}
		e.bytes -= int64(size)
		if e.ranges[i] = mem[size:]; len(mem) == size {
			e.ranges = slices.Delete(e.ranges, i, i+1)
		}
		return mem[:size]
	}
	return nil
}

// takeLast returns the highest range, cut to at most size bytes. The set must not be empty.
func (e *extents) takeLast(size int64) []byte {
	last := len(e.ranges) - 1
	mem := e.ranges[last]
	keep := int(max(int64(len(mem))-size, 0))
	if e.ranges[last] = mem[:keep]; keep == 0 {
		e.ranges = e.ranges[:last]
	}
	e.bytes -= int64(len(mem) - keep)
	return mem[keep:]
}

// within returns how many bytes of mem are in the set.
func (e *extents) within(mem []byte) (bytes int) {
	for i := e.after(address(mem)); i < len(e.ranges) && address(e.ranges[i]) < end(mem); i++ {
		bytes += int(min(end(e.ranges[i]), end(mem)) - max(address(e.ranges[i]), address(mem)))
	}
	return bytes
}

// cut removes from the set whatever it has of mem.
func (e *extents) cut(mem []byte) {
	from := e.after(address(mem))
	to := from
	for ; to < len(e.ranges) && address(e.ranges[to]) < end(mem); to++ {
		e.bytes -= int64(len(e.ranges[to]))
	}
	if from == to {
		return
	}
	first, last := e.ranges[from], e.ranges[to-1]
	e.ranges = slices.Delete(e.ranges, from, to)
	if address(first) < address(mem) {
		e.add(first[:address(mem)-address(first)])
	}
	if end(last) > end(mem) {
		e.add(last[end(mem)-address(last):])
	}
}

package bufpool

import (
	"cmp"
	"slices"
	"sort"
	"unsafe"
)

// extents is a set of free stretches of mapped memory, in order of address, with neighbours joined.
// The capacity of each runs to the end of its mapping, so that two mappings are never joined.
type extents struct {
	free  [][]byte
	bytes int64
}

func address(mem []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(mem))) }

func end(mem []byte) uintptr { return address(mem) + uintptr(len(mem)) }

func byAddress(a, b []byte) int { return cmp.Compare(address(a), address(b)) }

func adjoins(low, high []byte) bool {
	return cap(low) > len(low) && end(low) == address(high)
}

// after returns the index of the first stretch that ends after an address.
func (e *extents) after(at uintptr) int {
	return sort.Search(len(e.free), func(i int) bool { return end(e.free[i]) > at })
}

func (e *extents) add(mem []byte) {
	e.bytes += int64(len(mem))
	i := e.after(address(mem))
	if i < len(e.free) && adjoins(mem, e.free[i]) {
		mem = mem[:len(mem)+len(e.free[i])]
		e.free = slices.Delete(e.free, i, i+1)
	}
	if i > 0 && adjoins(e.free[i-1], mem) {
		e.free[i-1] = e.free[i-1][:len(e.free[i-1])+len(mem)]
	} else {
		e.free = slices.Insert(e.free, i, mem)
	}
}

// take returns the lowest stretch of the given size, or nil.
func (e *extents) take(size int) []byte {
	for i, mem := range e.free {
		if len(mem) < size {
			continue
		}
		e.bytes -= int64(size)
		if e.free[i] = mem[size:]; len(mem) == size {
			e.free = slices.Delete(e.free, i, i+1)
		}
		return mem[:size]
	}
	return nil
}

// takeLast returns the highest stretch, cut to at most size bytes. The set must not be empty.
func (e *extents) takeLast(size int64) []byte {
	last := len(e.free) - 1
	mem := e.free[last]
	keep := int(max(int64(len(mem))-size, 0))
	if e.free[last] = mem[:keep]; keep == 0 {
		e.free = e.free[:last]
	}
	e.bytes -= int64(len(mem) - keep)
	return mem[keep:]
}

// within returns how many bytes of mem are in the set.
func (e *extents) within(mem []byte) (bytes int) {
	for i := e.after(address(mem)); i < len(e.free) && address(e.free[i]) < end(mem); i++ {
		bytes += int(min(end(e.free[i]), end(mem)) - max(address(e.free[i]), address(mem)))
	}
	return bytes
}

// cut removes from the set whatever it has of mem.
func (e *extents) cut(mem []byte) {
	from := e.after(address(mem))
	to := from
	for ; to < len(e.free) && address(e.free[to]) < end(mem); to++ {
		e.bytes -= int64(len(e.free[to]))
	}
	if from == to {
		return
	}
	first, last := e.free[from], e.free[to-1]
	e.free = slices.Delete(e.free, from, to)
	if address(first) < address(mem) {
		e.add(first[:address(mem)-address(first)])
	}
	if end(last) > end(mem) {
		e.add(last[end(mem)-address(last):])
	}
}

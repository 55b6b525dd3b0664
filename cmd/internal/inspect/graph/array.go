package graph

import (
	"fmt"
	"unsafe"

	"github.com/headroom/headroom/cmd/internal/inspect/goruntime"
)

// arrays are the graph's large tables. They are mapped outside our own Go heap, so that the part of one that is never
// touched costs nothing, and one that is freed is gone at once. They hold no pointers, and nothing that was in the heap.
type arrays struct {
	mapped map[unsafe.Pointer][]byte
	// While spilling is set, new ones are files on the disk, whose pages the kernel can take back.
	spill    Spill
	spilling bool
}

const leastMapped = 64 << 10

func newArray[T Node | Label | edge | int32 | slots | goruntime.Span, N int | uint32](a *arrays, length N) []T {
	size := int(length) * int(unsafe.Sizeof(*new(T)))
	var raw []byte
	switch {
	case size < leastMapped:
	case a.spilling:
		var err error
		if raw, err = mapFile(a.spill.Dir, size); err != nil {
			panic(abort{fmt.Errorf("%w, and its tables cannot go to the disk: %w", ErrNoRoom, err)})
		}
	default:
		raw = mapZeros(size)
	}
	if raw == nil {
		return make([]T, length)
	}
	if a.mapped == nil {
		a.mapped = map[unsafe.Pointer][]byte{}
	}
	a.mapped[unsafe.Pointer(&raw[0])] = raw
	return unsafe.Slice((*T)(unsafe.Pointer(&raw[0])), length)
}

func free[T any](a *arrays, array *[]T) {
	start := unsafe.Pointer(unsafe.SliceData(*array))
	if raw, ok := a.mapped[start]; ok {
		delete(a.mapped, start)
		unmap(raw)
	}
	*array = nil
}

// Close releases the graph's memory. It must not be used after that.
func (a *arrays) Close() {
	for _, raw := range a.mapped {
		unmap(raw)
	}
	a.mapped = nil
}

package graph

import "unsafe"

// arrays are the graph's large tables. They are mapped outside our own Go heap, so that the part of one that is never
// touched costs nothing, and one that is freed is gone at once. They hold no pointers.
type arrays struct{ mapped map[unsafe.Pointer][]byte }

const leastMapped = 256 << 10

func newArray[T Node | Label | edge, N int | uint32](a *arrays, length N) []T {
	size := int(length) * int(unsafe.Sizeof(*new(T)))
	if size >= leastMapped {
		if raw := mapZeros(size); raw != nil {
			if a.mapped == nil {
				a.mapped = map[unsafe.Pointer][]byte{}
			}
			a.mapped[unsafe.Pointer(&raw[0])] = raw
			return unsafe.Slice((*T)(unsafe.Pointer(&raw[0])), length)
		}
	}
	return make([]T, length)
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

package httpcompress

import "sync"

// A buffer is a pooled slice of about the size that is needed. The zero value is empty and holds no memory.
type buffer struct {
	bytes []byte
	home  *[]byte // what goes back to the pool, kept so that putting it there does not allocate
}

// The largest has room for a block that grew because it could not be compressed.
var bufferSizes = [...]int{1 << 10, 2 << 10, 4 << 10, 8 << 10, 16 << 10, 32 << 10, 72 << 10}

var bufferPools [len(bufferSizes)]sync.Pool

// sizeClass returns the index of the smallest size that holds n bytes, or else that of the largest.
func sizeClass(n int) int {
	class := 0
	for class < len(bufferSizes)-1 && bufferSizes[class] < n {
		class++
	}
	return class
}

// newBuffer returns an empty buffer with room for n bytes.
func newBuffer(n int) buffer {
	class := sizeClass(n)
	home, _ := bufferPools[class].Get().(*[]byte)
	if home == nil {
		home = new(make([]byte, 0, bufferSizes[class]))
	}
	return buffer{*home, home}
}

func (b *buffer) append(p []byte) {
	if need := len(b.bytes) + len(p); need > cap(b.bytes) {
		// A body that comes in small pieces skips sizes, to be copied less often.
		larger := newBuffer(max(need, 4*len(b.bytes)))
		larger.bytes = append(larger.bytes, b.bytes...)
		b.release()
		*b = larger
	}
	b.bytes = append(b.bytes, p...)
}

func (b *buffer) release() {
	if b.home != nil {
		bufferPools[sizeClass(cap(*b.home))].Put(b.home)
	}
	*b = buffer{}
}

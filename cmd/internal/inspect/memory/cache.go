package memory

const blockSize = 4096 // no mapping begins or ends within a block

// A Cache makes small reads cheap. It keeps a fixed number of blocks and never notices a change, so one of memory that
// changes should serve one job.
type Cache struct {
	source Reader
	blocks []block
}

type block struct {
	number uint64
	data   []byte // nil until used; empty if nothing is mapped there
}

// NewCache returns a cache that grows to size bytes.
func NewCache(source Reader, size int) *Cache {
	return &Cache{source, make([]block, max(1, size/blockSize))}
}

// Rest returns the memory from addr to the end of its block. It is valid until the next use of the cache.
func (c *Cache) Rest(addr uint64) Bytes {
	number := addr / blockSize
	b := &c.blocks[number%uint64(len(c.blocks))]
	if b.data == nil || b.number != number {
		if b.data == nil {
			b.data = make([]byte, blockSize)
		}
		b.number, b.data = number, b.data[:c.source.Read(number*blockSize, b.data[:blockSize])]
	}
	return b.data[min(int(addr%blockSize), len(b.data)):]
}

// Read implements [Reader].
func (c *Cache) Read(addr uint64, p []byte) int {
	if len(p) > 2*blockSize {
		return c.source.Read(addr, p)
	}
	done := 0
	for done < len(p) {
		n := copy(p[done:], c.Rest(addr+uint64(done)))
		if n == 0 {
			break
		}
		done += n
	}
	return done
}

// Uint returns the aligned integer of 1, 2, 4 or 8 bytes at addr, or 0 if it is not there.
func (c *Cache) Uint(addr, size uint64) uint64 { return c.Rest(addr).Uint(0, size) }

// Word returns the aligned word at addr, or 0 if it is not there.
func (c *Cache) Word(addr uint64) uint64 { return c.Uint(addr, 8) }

// Shrink empties the cache, and has it grow to size bytes at most.
func (c *Cache) Shrink(size int) {
	c.blocks = make([]block, min(max(1, size/blockSize), len(c.blocks)))
}

// Empty frees the blocks.
func (c *Cache) Empty() { clear(c.blocks) }

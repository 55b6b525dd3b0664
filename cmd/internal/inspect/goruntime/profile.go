package goruntime

import (
	"math"
	"slices"
	"strings"

	"github.com/headroom/headroom/cmd/internal/inspect/gobin"
	"github.com/headroom/headroom/cmd/internal/inspect/memory"
)

// The words of a bucket, which has no type descriptor. Its stack follows them, and then its memRecord.
const (
	bucketNext, bucketKind, bucketSize, bucketDepth, bucketWords = 1, 2, 4, 5, 6

	kindMemory = 1
	maxDepth   = 1100 // GODEBUG=profstackdepth allows 1024
	maxBuckets = 1 << 21
)

// A Bucket counts the sampled allocations of one stack and size.
type Bucket struct {
	Stack         gobin.Stack // less the runtime's own calls at the top
	Size          int64
	Grows         bool  // they were made to grow a map or a slice
	Allocs, Frees int64 // as of the last collection
}

// A Profile reads the allocation profile.
type Profile struct {
	Rate int64 // runtime.MemProfileRate

	r      *Runtime
	mem    *memory.Cache
	frames map[uint64]*gobin.Frame
}

// profileRate returns the address of MemProfileRate, or 0. It is the last variable read before the next sample is drawn,
// and mallocgc reads it too.
func (r *Runtime) profileRate() uint64 {
	draw := r.RuntimeFunc("fastexprand")
	for _, function := range []string{"profilealloc", "nextSample"} {
		last := uint64(0)
		for _, ref := range r.RuntimeFunc(function).Refs() {
			if r.NoPtrData.Has(ref.Target) || r.NoPtrBSS.Has(ref.Target) {
				last = ref.Target
			} else if draw != nil && ref.Target == draw.Start && last%8 == 0 && hasAll(r.variables("mallocgc", "mallocgcLarge"), last) {
				return last
			}
		}
	}
	return 0
}

// Profile opens the allocation profile.
func (r *Runtime) Profile() (*Profile, error) {
	rate := r.profileRate()
	if rate == 0 {
		return nil, r.unsupported("the allocation profile")
	}
	return &Profile{Rate: int64(r.word(rate)), r: r, mem: memory.NewCache(r.mem, 256<<10), frames: map[uint64]*gobin.Frame{}}, nil
}

func (p *Profile) isBucket(addr uint64) bool {
	return addr != 0 && addr%8 == 0 && p.mem.Word(addr+bucketKind*8) == kindMemory && p.mem.Word(addr+bucketDepth*8) <= maxDepth &&
		p.mem.Word(addr+bucketSize*8) < 1<<47
}

// Buckets returns what runtime.MemProfile would.
func (p *Profile) Buckets() []Bucket {
	var addr uint64
	for _, variable := range p.r.variables("stkbucket") { // the heads of three lists, and a hash table
		if head := p.r.word(variable); p.isBucket(head) {
			addr = head
		}
	}
	cycleWords := uint64(4)
	if p.r.Minor >= 27 { // it no longer counts bytes
		cycleWords = 2
	}
	var published, pending []Bucket
	seen := map[uint64]bool{}
	for ; p.isBucket(addr) && !seen[addr] && len(seen) < maxBuckets; addr = p.mem.Word(addr + bucketNext*8) {
		seen[addr] = true
		b := p.Bucket(addr)
		record := addr + (bucketWords+p.mem.Word(addr+bucketDepth*8))*8
		for cycle := range uint64(4) {
			at := record + cycle*cycleWords*8
			b.Allocs, b.Frees = b.Allocs+int64(p.mem.Word(at)), b.Frees+int64(p.mem.Word(at+8))
			if cycle == 0 && b.Allocs > 0 {
				published = append(published, b)
			}
		}
		if b.Allocs > 0 && published == nil {
			pending = append(pending, b)
		}
	}
	if published == nil { // there has been no collection
		return pending
	}
	return published
}

// Bucket returns the stack and size of the bucket at addr, which has a PC for each call, inlined or not.
func (p *Profile) Bucket(addr uint64) (b Bucket) {
	if !p.isBucket(addr) {
		return b
	}
	b.Size = int64(p.mem.Word(addr + bucketSize*8))
	for i := range min(p.mem.Word(addr+bucketDepth*8), maxDepth) {
		pc := p.mem.Word(addr + (bucketWords+i)*8)
		frame, ok := p.frames[pc]
		if !ok {
			if frame = p.r.FrameAt(pc - 1); frame != nil {
				p.frames[pc] = frame
			}
		}
		if frame != nil && frame.Function != "runtime.goexit" {
			b.Stack = append(b.Stack, *frame)
			b.Grows = b.Grows || Grows(frame.Function) || frame.Function == "bytes.growSlice" // Go 1.19 leaves out growslice
		}
	}
	b.Stack = b.Stack[max(0, slices.IndexFunc(b.Stack, func(f gobin.Frame) bool {
		return !strings.HasPrefix(f.Function, "runtime.") && !strings.HasPrefix(f.Function, "internal/runtime/")
	})):]
	return b
}

// Weight returns how many objects of a size one sample stands for. Samples are a Poisson process over bytes.
func (p *Profile) Weight(size int64) float64 {
	if p.Rate <= 1 || size <= 0 {
		return 1
	}
	return 1 / (1 - math.Exp(-float64(size)/float64(p.Rate)))
}

// Grows reports whether a function is the runtime's for adding to a map, or for making room in a slice.
func Grows(function string) bool {
	return strings.HasPrefix(function, "runtime.mapassign") || strings.HasPrefix(function, "runtime.growslice")
}

// Allocates reports whether a function is one that the compiler calls, with a type, to allocate a value.
func Allocates(function string) bool {
	return function == "runtime.newobject" || strings.HasPrefix(function, "runtime.mallocgc")
}

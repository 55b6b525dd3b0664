package probe

import (
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/kernel"
)

// Go reserves its heap in aligned arenas, one after the other, far from where the kernel puts anything else. Since
// Go 1.26 the address is random, so that shape is all there is to know it by. glibc's arenas have the same size, but lie
// among other mappings.
const (
	arenaSize = 64 * bytesize.MiB
	arenaGap  = 4 * bytesize.GiB
)

// arenas are Go's heap and stacks in one process.
type arenas struct {
	found    bool
	resident int64
	writable int64 // the most that the heap has ever spanned
	others   int64 // anonymous memory that is resident elsewhere
}

// native returns the memory outside Go. The runtime keeps its metadata outside the arenas, and does not give them back.
func (a arenas) native() int64 { return max(a.others-3*bytesize.MiB-a.writable/24, 0) }

// readArenas reads a process's "smaps", or its "maps" to learn only whether they are found.
func readArenas(proc kernel.Proc, file string) (a arenas, _ error) {
	add := func(sum *int64, bytes int64) { *sum = min(*sum+bytes, kernel.MaxFigure) }
	err := proc.Regions(file, func(r kernel.Region) bool {
		aligned := r.Start%arenaSize == 0 && r.End%arenaSize == 0
		if r.Writable > 0 && !r.Named && aligned && min(r.GapBefore, r.GapAfter) >= arenaGap {
			a.found = true
			add(&a.resident, r.Anonymous)
			add(&a.writable, r.Writable)
		} else {
			add(&a.others, r.Anonymous)
		}
		return true
	})
	return a, err
}

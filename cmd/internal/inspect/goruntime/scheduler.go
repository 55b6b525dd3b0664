package goruntime

import "slices"

// Bounds on the runtime's lists, far above those of any real program.
const (
	maxGoroutines = 1 << 26
	maxProcessors = 1 << 12
	maxThreads    = 1 << 17
)

// scheduler has the addresses of the scheduler's variables.
type scheduler struct {
	allgs, allp uint64
	freeCounts  []uint64 // of sched.gFree
	systemCount uint64   // sched.ngsys
}

// findScheduler reports false until the runtime has made its first goroutine, which is after all else is set up.
func (r *Runtime) findScheduler() bool {
	for _, addr := range r.variables("allgadd") {
		if array, length := r.slice(addr, maxGoroutines); length > 0 && r.BSS.Has(addr) {
			// The main goroutine may have ended, but the next is one of the runtime's.
			for i := range min(length, 4) {
				if g := r.read(r.word(array+i*8), r.g.size); r.g.low.in(g) < r.g.high.in(g) && r.Text.Has(r.g.start.in(g)) && r.allgs == 0 {
					r.allgs = addr
				}
			}
		}
	}
	for _, addr := range r.variables("procresize") {
		if !r.BSS.Has(addr) {
			continue
		}
		// Each processor has its index, and its own mcache. The other slices there are bitmaps.
		list, valid := r.pointers(addr, 1, maxProcessors), true
		for i, p := range list {
			raw := r.read(p, maxStruct)
			valid = valid && p > 1<<32 && len(raw) == maxStruct && r.p.id.in(raw) == uint64(i)
		}
		if _, length := r.slice(addr, maxProcessors); valid && len(list) > 0 && uint64(len(list)) == length {
			r.allp = addr
			break
		}
	}
	r.findGoroutineCounts()
	return r.allgs != 0 && r.allp != 0
}

// findGoroutineCounts finds the parts of sched that gcount reads. sched.gFree is a lock, two lists and their counts.
func (r *Runtime) findGoroutineCounts() {
	used := r.variables("gfget")
	lists, counts := []uint64{8, 16}, []uint64{24}
	if r.sizedLists {
		lists, counts = []uint64{8, 24}, []uint64{16, 32}
	}
	i := slices.IndexFunc(used, func(lock uint64) bool { return hasAll(used, lock+lists[0], lock+lists[1], lock+counts[len(counts)-1]) })
	if i < 0 || r.p.free.size == 0 {
		return
	}
	// Of the fields before it, only ngsys is changed both when a goroutine starts and when one ends.
	both := slices.DeleteFunc(r.variables("goexit0", "gdestroy"), func(addr uint64) bool {
		return used[i]-addr > 256 || !hasAll(r.variables("newproc1"), addr)
	})
	if len(both) == 1 {
		r.systemCount = both[0]
		for _, offset := range counts {
			r.freeCounts = append(r.freeCounts, used[i]+offset)
		}
	}
}

// countGoroutines is the runtime's gcount.
func (r *Runtime) countGoroutines() (goroutines, processors int) {
	list := r.pointers(r.allp, 1, maxProcessors)
	if r.systemCount == 0 {
		return 0, len(list)
	}
	count := func(addr uint64) int { return int(int32(r.read(addr, 4).Uint(0, 4))) }
	_, all := r.slice(r.allgs, maxGoroutines)
	goroutines = int(all) - count(r.systemCount)
	for _, addr := range r.freeCounts {
		goroutines -= count(addr)
	}
	for _, p := range list {
		goroutines -= count(p + r.p.free.offset)
	}
	return max(1, goroutines), len(list)
}

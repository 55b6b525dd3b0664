package goruntime

import (
	"slices"

	"github.com/headroom/headroom/cmd/internal/inspect/memory"
)

// A collection that stops the world runs no goroutine of the program's, so it deadlocks if it needs one. And it does if an
// assist of an earlier, concurrent collection holds work.markDoneSema, or is queued for it: a release wakes that one, and
// not the worker behind it. The program then dies with "checkdead: runnable g", or hangs. That cannot happen to one that
// starts with gcstoptheworld, which never has assists.

// semaphores is where those of the collector are.
type semaphores struct {
	start    uint64 // work.startSema, held from before a collection chooses its mode until it marks
	markDone uint64 // work.markDoneSema
	table    uint64 // semtable
}

// findSemaphores reports whether each had exactly one candidate.
func (r *Runtime) findSemaphores() bool {
	var markDone, table []uint64
	for _, addr := range r.variables("gcMarkDone") {
		if words := r.read(addr-4, 8); addr%4 == 0 && r.BSS.Has(addr) && hasAll(r.variables("gcStart"), addr-4) &&
			!hasAll(r.variables("gcStart"), addr) && !hasAll(r.variables("gcMarkDone"), addr-4) &&
			words.Uint(0, 4) <= 1 && words.Uint(4, 4) <= 1 {
			markDone = append(markDone, addr)
		}
	}
	for _, addr := range r.variables("semrelease1") {
		if r.BSS.Has(addr) && r.BSS.Has(addr+semaRoots*64-1) && hasAll(r.variables("semacquire1"), addr) {
			table = append(table, addr)
		}
	}
	if len(markDone) != 1 || len(table) != 1 {
		return false
	}
	r.semaphores = semaphores{start: markDone[0] - 4, markDone: markDone[0], table: table[0]}
	return true
}

// BetweenCollections reports that no collection is starting or marking, and that nothing holds or awaits the semaphore.
func (r *Runtime) BetweenCollections() bool {
	s, c := r.semaphores, r.counters
	isFree := func(addr uint64) bool { return r.read(addr, 4).Uint(0, 4) == 1 }
	return s.table != 0 && isFree(s.start) && int64(r.word(c.controller+uint64(c.globalsScan+wordTriggered)*8)) == -1 &&
		!r.isAwaited(s.markDone) && isFree(s.markDone)
}

// HasLateAssist reports a goroutine that will take the semaphore when it next runs. The process must be paused.
func (r *Runtime) HasLateAssist() bool {
	markDone, list := r.RuntimeFunc("gcMarkDone"), r.pointers(r.allgs, 1, maxGoroutines)
	slices.Sort(list)
	u := &unwinder{r: r, layouts: map[uint64]*frameLayout{}, records: memory.NewCache(r.mem, 0)}
	g := make(memory.Bytes, r.g.size)
	return len(list) == 0 || slices.ContainsFunc(list, func(addr uint64) bool {
		memory.Fill(u.records, addr, g)
		if status := r.g.status.in(g) &^ statusScan; status != statusRunnable && status != statusPreempted {
			return false
		}
		u.read(addr, g)
		for i := range len(u.pcs) / 8 {
			if markDone.Has(memory.Bytes(u.pcs).Word(i)) {
				return true
			}
		}
		return false
	})
}

// From runtime/sema.go: the table's size, and the words of a semaRoot and of a sudog.
const semaRoots, rootTreap, sudogNext, sudogPrev, sudogElem = 251, 1, 1, 2, 3

// isAwaited searches the treap of waiters for a semaphore.
func (r *Runtime) isAwaited(semaphore uint64) bool {
	const deepest = 64
	// A root is padded to a cache line, which on arm64 depends on the version. The wrong size leads to no such waiter.
	for _, rootSize := range []uint64{64, 128} {
		node := r.word(r.semaphores.table + semaphore>>3%semaRoots*rootSize + rootTreap*8)
		for depth := 0; node != 0 && depth < deepest; depth++ {
			switch sudog := r.read(node, (sudogElem+1)*8); {
			case sudog.Word(sudogElem) == semaphore:
				return true
			case sudog.Word(sudogElem) > semaphore:
				node = sudog.Word(sudogPrev)
			default:
				node = sudog.Word(sudogNext)
			}
		}
	}
	return false
}

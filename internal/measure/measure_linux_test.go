package measure

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"testing"
)

const mib = 1 << 20

func open(t testing.TB) *Sampler {
	t.Helper()
	s, err := Open("")
	t.Cleanup(s.Close)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func read(t testing.TB, s *Sampler) Reading {
	t.Helper()
	s.native.nextProbe = 0
	r, err := s.Read()
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// The race detector would add its own memory, which is outside Go too.
//
//go:norace
func touch(memory []byte) {
	for i := 0; i < len(memory); i += 4096 {
		memory[i] = 1
	}
}

func TestTheRuntimeHasEveryMetric(t *testing.T) {
	r := newRuntimeReader()
	r.read()
	for _, sample := range r {
		if sample.Value.Kind() == metrics.KindBad {
			t.Errorf("%s is gone", sample.Name)
		}
	}
}

// Resident less mapped memory is about 70 or -50 MiB here, for 150 MiB that are really outside Go.
func TestUntouchedHeapDoesNotHideMemoryOutsideGo(t *testing.T) {
	for _, size := range []int{80 * mib, 200 * mib} {
		debug.FreeOSMemory()
		checkBesideUntouchedHeap(t, size)
	}
}

func checkBesideUntouchedHeap(t *testing.T, size int) {
	s := open(t)
	if s.smaps == nil {
		t.Skip("this system has no smaps")
	}
	native := func() int64 { r := read(t, s); return r.Own.Anonymous - r.Sample.GoResident }
	base := native()
	expect := func(when string, want int64) {
		t.Helper()
		if got := native() - base; got < want-20*mib || got > want+20*mib {
			t.Errorf("%s: %d MiB are outside Go, want about %d", when, got/mib, want/mib)
		}
	}

	heap := make([]byte, size)
	mapped, err := syscall.Mmap(-1, 0, 150*mib, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	touch(mapped)
	expect("beside an untouched heap", 150*mib)
	touch(heap[:size/2])
	expect("once half of the heap is touched", 150*mib)
	if err := syscall.Munmap(mapped); err != nil {
		t.Fatal(err)
	}
	expect("once it is unmapped", 0)
	runtime.KeepAlive(heap)
}

func TestReadDoesNotAllocate(t *testing.T) {
	s := open(t)
	if n := testing.AllocsPerRun(50, func() { s.native.excess = 1 << 40; read(t, s) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkRead(b *testing.B) {
	s := open(b)
	for b.Loop() {
		if _, err := s.Read(); err != nil {
			b.Fatal(err)
		}
	}
}

// /sched/goroutines:goroutines counts the runtime's own too, one of them for each processor.
func TestGoroutinesAreThoseThatAProfileLists(t *testing.T) {
	s := open(t)
	runtime.GC() // starts the collector's workers
	var got, want int64
	for range 100 { // one of an earlier test may be ending
		if got, want = read(t, s).Goroutines, int64(runtime.NumGoroutine()); got == want {
			return
		}
	}
	t.Errorf("%d goroutines, want %d", got, want)
}

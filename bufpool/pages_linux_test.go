package bufpool

import (
	"math/rand/v2"
	"syscall"
	"testing"
	"unsafe"
)

// residentBytes asks the kernel how much of mem is in memory.
func residentBytes(t *testing.T, mem []byte) (bytes int64) {
	pages := make([]byte, len(mem)/pageSize)
	_, _, errno := syscall.Syscall(syscall.SYS_MINCORE, address(mem), uintptr(len(mem)), uintptr(unsafe.Pointer(&pages[0])))
	if errno != 0 {
		t.Fatal(errno)
	}
	for _, page := range pages {
		bytes += int64(page&1) * int64(pageSize)
	}
	return bytes
}

func TestTheKernelAgreesWithTheCount(t *testing.T) {
	const budget = 8 << 20
	pool := newPool(Options{Budget: budget}, process{}, true)
	random := rand.New(rand.NewPCG(1, 1))
	var out []Buffer
	var everLent extents
	resident := func() (bytes int64) {
		for _, mem := range everLent.ranges {
			bytes += residentBytes(t, mem)
		}
		return bytes
	}
	for range 500 {
		if buf, err := pool.TryGet(t.Context(), pageSize+random.IntN(2<<20)); err == nil {
			out = append(out, buf)
			everLent.cut(buf.block.data)
			everLent.add(buf.block.data)
		} else {
			i := random.IntN(len(out))
			out[i].Release()
			out = append(out[:i], out[i+1:]...)
		}
		if s, got := pool.Stats(), resident(); got > s.InUse+s.Idle || got > budget {
			t.Fatalf("%d bytes are resident, with %+v", got, s)
		}
	}
	pool.Close()
	for _, buf := range out {
		buf.Release()
	}
	if got := resident(); got != 0 {
		t.Errorf("%d bytes are resident after Close", got)
	}
}

func TestPoolsShareAddressSpace(t *testing.T) {
	use := func() int64 {
		pool := newPool(Options{}, &FakeGovernor{room: 1 << 30, changed: make(chan struct{})}, true)
		buf, _ := pool.Get(t.Context(), 16<<20)
		buf.Release()
		pool.Close()
		space.mu.Lock()
		defer space.mu.Unlock()
		return space.vacant.bytes
	}
	first := use()
	for range 40 {
		if mapped := use(); mapped != first {
			t.Fatalf("the address space grew from %d to %d", first, mapped)
		}
	}
}

func TestMlockallMakesOnlyTheBuffersResident(t *testing.T) {
	if err := syscall.Mlockall(syscall.MCL_FUTURE); err != nil {
		t.Skip("this process may not lock memory:", err)
	}
	defer syscall.Munlockall()
	var own addressSpace
	mem, err := own.take(16*pageSize, new(extents))
	if err != nil {
		t.Skip("this process may not lock that much:", err)
	}
	if got := residentBytes(t, mem[:cap(mem)]); got > int64(len(mem)) {
		t.Errorf("%d bytes are resident for a buffer of %d", got, len(mem))
	}
	mem[0] = 1
	if own.give(mem); mem[0] != 0 {
		t.Error("its bytes outlived their release")
	}
}

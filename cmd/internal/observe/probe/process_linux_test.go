package probe

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/kernel"
	"github.com/headroom/headroom/internal/recording"
)

func touch(memory []byte) {
	for i := 0; i < len(memory); i += 4096 {
		memory[i] = 1
	}
}

// await reads until the condition holds, since expensive readings are rate-limited.
func await(t *testing.T, p *Process, what string, holds func(Reading) bool) Reading {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		reading, err := p.Read()
		if err == nil && holds(reading) {
			return reading
		}
		if err != nil || time.Now().After(deadline) {
			t.Fatalf("waiting for %s: %+v, %v", what, reading, err)
		}
	}
}

func open(t *testing.T, pid int) *Process {
	t.Helper()
	p, err := OpenProcess(pid)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

func TestTellsGoFromMmap(t *testing.T) {
	p := open(t, os.Getpid())
	if p.Go != runtime.Version() {
		t.Errorf("Go = %q", p.Go)
	}
	if runtime.GOARCH == "386" {
		// Its arenas have no shape to know them by, so nothing may be blamed on either side.
		await(t, p, "unsplit memory", func(r Reading) bool { return r.Sample.Unsplit > 0 && r.Sample.Go == 0 && r.Sample.Native == 0 })
		return
	}
	const size = 64 * bytesize.MiB
	before := await(t, p, "Go's arenas", func(r Reading) bool { return r.Sample.Go > 0 }).Sample

	mapped, err := syscall.Mmap(-1, 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	defer syscall.Munmap(mapped)
	touch(mapped)
	await(t, p, "native memory", func(r Reading) bool { return r.Sample.Native > before.Native+size*3/4 })

	heap := make([]byte, size)
	touch(heap)
	await(t, p, "Go's memory", func(r Reading) bool { return r.Sample.Go > size })
	runtime.KeepAlive(heap)
}

func sleeper(t *testing.T, seconds string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command("sleep", seconds)
	if err := cmd.Start(); err != nil {
		t.Skip("no sleep here:", err)
	}
	t.Cleanup(func() { cmd.Process.Kill(); cmd.Wait() })
	// Start can return before the kernel has set the new program's name and arguments.
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if slices.Equal(kernel.System.Proc(cmd.Process.Pid).Args(), []string{"sleep", seconds}) {
			break
		}
	}
	return cmd
}

func TestNamesDescendants(t *testing.T) {
	child := sleeper(t, "600")
	p := open(t, os.Getpid())
	p.Limit = bytesize.MiB // tighter than any of the kernel's
	await(t, p, "the child", func(r Reading) bool {
		return r.Sample.Limit == p.Limit && r.Sample.Others > 0 && slices.ContainsFunc(r.Processes, func(p recording.Process) bool {
			return p.PID == int64(child.Process.Pid) && p.Name == "sleep"
		})
	})
}

func TestSuccessorIsTheRestartAndNoSibling(t *testing.T) {
	seconds := "600." + time.Now().Format("150405.000000")[7:]
	sleeper(t, seconds)
	time.Sleep(100 * time.Millisecond) // so that the sibling is plainly the older
	first := sleeper(t, seconds)
	p := open(t, first.Process.Pid)
	if r := await(t, p, "a sample", func(Reading) bool { return true }); r.Sample.Go != 0 {
		t.Errorf("sleep has %d bytes of Go", r.Sample.Go)
	}
	first.Process.Kill()
	first.Wait()
	if _, err := p.Read(); !errors.Is(err, ErrGone) {
		t.Fatalf("Read after the end: %v", err)
	}
	sleeper(t, "601")
	if next := p.Successor(); next != nil {
		t.Fatalf("took process %d for the restart", next.PID)
	}
	second := sleeper(t, seconds)
	next := p.Successor()
	if next == nil || next.PID != second.Process.Pid {
		t.Fatalf("Successor = %+v, want process %d", next, second.Process.Pid)
	}
	next.Close()
}

// What the runtime's figures add to a sample, beside the kernel's.
func BenchmarkSample(b *testing.B) {
	p, err := OpenProcess(os.Getpid())
	if err != nil {
		b.Fatal(err)
	}
	defer p.Close()
	if err := p.Runtime().Open(); err != nil {
		b.Skip(err)
	}
	b.Run("kernel", func(b *testing.B) {
		for b.Loop() {
			_, _ = p.Read()
		}
	})
	b.Run("runtime", func(b *testing.B) {
		for b.Loop() {
			p.Runtime().Sample()
		}
	})
}

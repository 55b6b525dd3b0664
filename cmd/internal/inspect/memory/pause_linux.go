package memory

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/headroom/headroom/internal/kernel"
)

// stopWait is how long threads get to stop. One that waits for a disk stops only when that is over.
const stopWait = 5 * time.Second

// Stop pauses a process until [Pause.Resume], for the limit at most, which counts from this call. The caller must not be waiting for it as a child.
//
// One thread of ours traces it, and the pause ends when that thread does. So the kernel resumes the process in the same
// way whether we finish or are killed. We never collect a stop with wait, so a signal that was on its way is kept.
func Stop(pid int, limit time.Duration) (*Pause, error) {
	p := &Pause{release: make(chan struct{}), ended: make(chan struct{})}
	stopped, tracer := make(chan error), make(chan int)
	// If the terminal stopped us, the process would stay paused.
	suspends := make(chan os.Signal, 1)
	signal.Notify(suspends, unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU)
	start := time.Now()
	onDoomedThread(func() {
		defer func() { tracer <- unix.Gettid() }()
		err := p.seize(pid, min(limit, stopWait))
		if stopped <- err; err != nil {
			return
		}
		select {
		case <-p.release:
		case <-time.After(limit - time.Since(start)):
			p.expired = true
		}
	})
	go func() {
		for tid := <-tracer; unix.Tgkill(os.Getpid(), tid, 0) == nil; {
			time.Sleep(100 * time.Microsecond)
		}
		p.length = time.Since(start)
		signal.Stop(suspends)
		close(p.ended)
	}()
	if err := <-stopped; err != nil {
		<-p.ended
		return nil, err
	}
	return p, nil
}

// onDoomedThread starts f on a thread that exits when f returns.
func onDoomedThread(f func()) {
	locked := make(chan struct{})
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() == os.Getpid() { // Go never ends the main thread, so keep it busy while another is picked
			onDoomedThread(f)
			runtime.UnlockOSThread()
			close(locked)
			return
		}
		close(locked)
		f()
	}()
	<-locked
}

// seize stops threads until no new one has appeared.
func (p *Pause) seize(pid int, wait time.Duration) error {
	ended := func(tid int) bool {
		stat, ok := kernel.System.Proc(tid).Stat()
		return !ok || stat.Dead
	}
	deadline := time.Now().Add(wait)
	seen := map[int]bool{}
	for {
		var fresh []int
		tasks, _ := os.ReadDir(kernel.System.Proc(pid).Path("task"))
		for _, task := range tasks {
			tid, _ := strconv.Atoi(task.Name())
			if seen[tid] {
				continue
			}
			err := unix.PtraceSeize(tid)
			if err == nil {
				err = unix.PtraceInterrupt(tid)
			}
			// A thread that is exiting refuses too, but that is no matter once another has let us in.
			if err != nil && !errors.Is(err, unix.ESRCH) && len(seen) == 0 {
				return err
			}
			if seen[tid] = true; err == nil {
				fresh = append(fresh, tid)
			}
		}
		if len(fresh) == 0 {
			return nil
		}
		for _, tid := range fresh {
			var registers unix.PtraceRegs
			for unix.PtraceGetRegs(tid, &registers) != nil && !ended(tid) { // it fails until the thread has stopped
				if time.Now().After(deadline) {
					return fmt.Errorf("thread %d did not stop within %v: %w", tid, wait, os.ErrDeadlineExceeded)
				}
				time.Sleep(50 * time.Microsecond)
			}
			words, _ := binary.Append(nil, binary.LittleEndian, &registers)
			for i := range len(words) / 8 {
				p.Registers = append(p.Registers, Bytes(words).Word(i))
			}
		}
	}
}

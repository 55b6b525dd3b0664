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

const (
	// stopWait is how long threads get to stop. One that waits for a disk stops only when that is over.
	stopWait = 5 * time.Second
	// collectEvery is how long an exec or an exit may be held up while they do.
	collectEvery = 5 * time.Millisecond
)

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
	for {
		select {
		case <-time.After(collectEvery):
			collectThreads(pid)
		case err := <-stopped:
			if err != nil {
				<-p.ended
				return nil, err
			}
			return p, nil
		}
	}
}

// collectThreads reaps the traced threads that have ended, except the first, whose status is its parent's. An exec ends
// the other threads and waits for this, with a lock that a seize waits for. So it cannot be left to the thread that traces.
func collectThreads(pid int) {
	const exited, killed, dumped = 1, 2, 3 // CLD_*
	const options = unix.WEXITED | unix.WNOHANG | unix.WALL
	for _, tid := range threadsOf(pid) {
		var info unix.Siginfo
		// A tracer is told of stops whether it asks or not, so look first.
		if tid != pid && unix.Waitid(unix.P_PID, tid, &info, options|unix.WNOWAIT, nil) == nil &&
			(info.Code == exited || info.Code == killed || info.Code == dumped) {
			_ = unix.Waitid(unix.P_PID, tid, &info, options, nil) // it has gone either way
		}
	}
}

func threadsOf(pid int) (tids []int) {
	tasks, _ := os.ReadDir(kernel.System.Proc(pid).Path("task"))
	for _, task := range tasks {
		tid, _ := strconv.Atoi(task.Name())
		tids = append(tids, tid)
	}
	return tids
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
		// After an exec, the first thread's number is that of one which may not be traced.
		return !ok || stat.Dead || unix.PtraceInterrupt(tid) != nil
	}
	deadline := time.Now().Add(wait)
	seen := map[int]bool{}
	for {
		var fresh []int
		for _, tid := range threadsOf(pid) {
			if seen[tid] {
				continue
			}
			err := unix.PtraceSeize(tid)
			if err == nil {
				err = unix.PtraceInterrupt(tid)
			}
			// A thread that is exiting refuses too, but that is no matter once another has let us in.
			if err != nil && !errors.Is(err, unix.ESRCH) && len(seen) == 0 {
				if stat, ok := kernel.System.Proc(tid).Stat(); !ok || stat.Dead {
					return unix.ESRCH // or the caller would report that ptrace is forbidden
				}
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

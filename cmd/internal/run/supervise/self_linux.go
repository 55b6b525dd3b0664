package supervise

import (
	"runtime"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

const lastSignal = 64

func childAttributes(limit *Cap) *syscall.SysProcAttr {
	// SIGKILL cannot be forwarded, so the kernel is asked to do it.
	attr := &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if limit != nil && limit.group != nil {
		attr.UseCgroupFD, attr.CgroupFD = true, int(limit.group.handle.Fd())
	}
	return attr
}

// adoptOrphans keeps a process that loses its parent in the tree, where it is measured and capped.
func adoptOrphans() {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // Without it, only orphans that were seen in time count.
}

// dieBy ends this process by sig, since a shell ends a loop for a death by SIGINT but not for status 130.
func dieBy(sig syscall.Signal) {
	_ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) // Our core file would replace the child's.
	raiseWithDefaultAction(sig)
}

// stopBy stops this process by sig, and returns once it is continued.
func stopBy(sig syscall.Signal) { raiseWithDefaultAction(sig) }

// raiseWithDefaultAction goes round os/signal, which cannot bring back the kernel's default for most signals.
func raiseWithDefaultAction(sig syscall.Signal) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	var saved signalAction
	// SIGKILL and SIGSTOP refuse, and need no help.
	if swapSignalAction(sig, &signalAction{}, &saved) == nil {
		defer swapSignalAction(sig, &saved, nil)
	}
	// Sent to this thread, the signal acts before the call returns.
	_ = unix.Tgkill(unix.Getpid(), unix.Gettid(), sig)
}

// A signalAction has room for the kernel's struct sigaction on any processor. All zeros is the default action.
type signalAction [8]uint64

func swapSignalAction(sig syscall.Signal, action, old *signalAction) error {
	maskSize := uintptr(8)
	if strings.HasPrefix(runtime.GOARCH, "mips") {
		maskSize = 16
	}
	_, _, errno := unix.RawSyscall6(unix.SYS_RT_SIGACTION,
		uintptr(sig), uintptr(unsafe.Pointer(action)), uintptr(unsafe.Pointer(old)), maskSize, 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}

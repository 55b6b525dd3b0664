//go:build amd64 || arm64

package supervise

import (
	"sync/atomic"
	"syscall"
)

// A Ctrl-C reaches the child by itself and "kill -INT" does not, but os/signal drops the siginfo that tells them
// apart. So a few instructions, installed before Go's handler, note the sender and then jump to that handler. This is
// the chaining that os/signal's documentation asks of foreign handlers; it uses nothing of the runtime's.

// Both are indexed by signal, and shared with the assembly.
var (
	lastSenders  [lastSignal + 1]atomic.Uint64 // si_code<<32 | si_pid
	nextHandlers [lastSignal + 1]uintptr
)

// noteSenderAddress returns the address of the handler.
func noteSenderAddress() uintptr

// recordSenders makes senderOf work for sig, which os/signal must already be catching.
func recordSenders(sig syscall.Signal) {
	const handler, defaultHandler, ignoreHandler = 0, 0, 1
	var action signalAction
	if swapSignalAction(sig, nil, &action) != nil {
		return
	}
	// The C library keeps three signals for itself.
	if sig >= 32 && sig <= 34 {
		return
	}
	if next := uintptr(action[handler]); next != defaultHandler && next != ignoreHandler && next != noteSenderAddress() {
		nextHandlers[sig] = next
		action[handler] = uint64(noteSenderAddress())
		_ = swapSignalAction(sig, &action, nil) // Without it, every signal is forwarded.
	}
}

// senderOf returns who sent the latest sig.
func senderOf(sig syscall.Signal) sender {
	const codeKernel = 0x80 // SI_KERNEL
	noted := lastSenders[sig].Load()
	code, pid := int32(noted>>32), int32(noted)
	if code > 0 {
		// Only signals from processes have a PID in that place.
		return sender{kernel: code == codeKernel}
	}
	return sender{pid: int(pid)}
}

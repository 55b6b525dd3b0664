//go:build unix && !(linux && (amd64 || arm64))

package supervise

import (
	"os"
	"syscall"
)

func recordSenders(syscall.Signal) {}

// senderOf guesses, since os/signal does not tell: in the foreground, a terminal's signals come from the terminal.
func senderOf(sig syscall.Signal) sender {
	if sig == syscall.SIGPIPE || sig == syscall.SIGXFSZ {
		return sender{pid: os.Getpid()}
	}
	return sender{kernel: sig == syscall.SIGXCPU || isFromTerminal(sig) && inForeground()}
}

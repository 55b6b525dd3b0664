//go:build unix && !linux

package supervise

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

const lastSignal = 31

func childAttributes(*Cap) *syscall.SysProcAttr { return &syscall.SysProcAttr{} }

// adoptOrphans has nothing to do where the tree is not measured.
func adoptOrphans() {}

// dieBy ends this process by sig. Go cannot bring back a signal's default action here, but an exec does.
func dieBy(sig syscall.Signal) {
	_ = syscall.Exec(shell, []string{shell, "-c", fmt.Sprintf("ulimit -c 0; kill -%d $$; exit %d", sig, 128+sig)}, nil)
}

// stopBy stops this process, and returns once it is continued. Go's handler would catch any signal but SIGSTOP.
func stopBy(syscall.Signal) {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	if syscall.Kill(os.Getpid(), syscall.SIGSTOP) == nil {
		<-continued
	}
}

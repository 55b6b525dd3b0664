package trial

import (
	"os"
	"os/signal"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/headroom/headroom/internal/kernel"
)

// orphanTimeout bounds the wait for killed orphans to go.
const orphanTimeout = 2 * time.Second

// adoptOrphans makes this process the parent of any descendant that loses its own, such as a daemon. end kills them.
// In between, only package supervise may start children.
func adoptOrphans() (end func()) {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // Without it, only those that supervise saw are ended.
	inherited, ended := children(), make(chan os.Signal, 1)
	signal.Notify(ended, unix.SIGCHLD)
	reaping := make(chan struct{})
	// A script that waits for its daemon to go would wait for ever on a zombie.
	go func() {
		defer close(reaping)
		for range ended {
			for _, pid := range slices.DeleteFunc(children(), mayBeSupervised) {
				reap(pid)
			}
		}
	}()
	return func() {
		signal.Stop(ended)
		close(ended)
		<-reaping
		// Each death may hand us more.
		for deadline := time.Now().Add(orphanTimeout); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
			orphans := slices.DeleteFunc(children(), func(pid int) bool { return slices.Contains(inherited, pid) })
			if len(orphans) == 0 {
				return
			}
			for _, pid := range orphans {
				_ = unix.Kill(pid, unix.SIGKILL) // One that became another user refuses it.
				reap(pid)
			}
		}
	}
}

// mayBeSupervised reports whether a child leads a group in our session, as those do that supervise waits for.
func mayBeSupervised(pid int) bool {
	group, _ := unix.Getpgid(pid)
	session, _ := unix.Getsid(pid)
	ours, _ := unix.Getsid(0)
	return group == pid && session == ours
}

func reap(pid int) { _, _ = unix.Wait4(pid, nil, unix.WNOHANG, nil) }

// children asks of each process whether we could wait for it, since many kernels lack the "children" files.
func children() (pids []int) {
	for _, pid := range kernel.System.PIDs() {
		if unix.Waitid(unix.P_PID, pid, new(unix.Siginfo), unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil) == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

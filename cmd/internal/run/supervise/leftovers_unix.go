//go:build unix

package supervise

import (
	"syscall"
	"time"
)

// leftoverTimeout bounds the wait for killed processes to give up their memory, ports and cgroup.
const leftoverTimeout = 2 * time.Second

// endLeftovers kills what is left of the tree of a child that has been reaped, and waits for it to go.
func (c *child) endLeftovers() {
	// While the group has a member, its number cannot pass to another process.
	_ = syscall.Kill(-c.pid, syscall.SIGKILL) // Fails if the group is empty.
	for deadline := time.Now().Add(leftoverTimeout); c.watcher.killMembers() && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
}

package supervise

import (
	"errors"
	"fmt"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/kernel"
)

// A Cap makes a limit real for one run of a tree: by a cgroup where one is ours to make, or else by a watchdog.
type Cap struct {
	limit    int64
	group    *cappedGroup // nil for the watchdog
	whyWatch error
}

// NewCap returns a Cap of limit bytes, which must be closed. ownGroup is the directory of this process's memory
// cgroup, or "" to ask for the watchdog. Only a cgroup v2 subtree that is delegated to this user is ever written to.
func NewCap(limit int64, ownGroup string) (*Cap, error) {
	group, err := newCappedGroup(limit, ownGroup)
	if err != nil && !kernel.System.ShowsSelf() {
		return nil, errors.New("cannot enforce the limit: no cgroup is delegated, and the watchdog needs /proc; mount it")
	}
	return &Cap{limit: limit, group: group, whyWatch: err}, nil
}

// ByKernel reports whether a cgroup holds the limit, and not the watchdog.
func (c *Cap) ByKernel() bool { return c.group != nil }

// String says how the limit is enforced.
func (c *Cap) String() string {
	if c.ByKernel() {
		return fmt.Sprintf("the kernel enforces %s, in a cgroup of its own", bytesize.Format(c.limit))
	}
	return fmt.Sprintf("a watchdog enforces %s, not the kernel: %v", bytesize.Format(c.limit), c.whyWatch)
}

// Close removes the cgroup, if there is one. A nil Cap may be closed.
func (c *Cap) Close() error {
	if c == nil || c.group == nil {
		return nil
	}
	return c.group.remove()
}

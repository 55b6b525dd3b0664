package supervise

import (
	"slices"
	"syscall"
	"time"

	"github.com/headroom/headroom/internal/bytesize"
)

const (
	// fastestGrowth is about how many bytes a second one thread can fault in. It sets how soon the limit is in reach.
	fastestGrowth = 2 * bytesize.GiB

	minGuardInterval = 10 * time.Millisecond
	guardCostRatio   = 20
)

// A watchdog does from outside, and later, what the kernel does at a limit: it kills the largest process.
type watchdog struct {
	limit   int64
	onKill  func(victim Process, treeUse int64)
	victims []int
}

// guard enforces the limit on a tree that has just been measured at that cost, and returns how soon to do so again.
func (d *watchdog) guard(t *tree, use footprint, processes int, cost time.Duration) time.Duration {
	if use.held > d.limit && processes > 1 {
		began := time.Now()
		// Pages move between processes while we add them up, so one sum is not enough to kill on.
		if use = t.exact(); use.held > d.limit {
			use = t.exact()
		}
		cost += time.Since(began)
	}
	if use.held > d.limit {
		d.killLargest(t, use.held)
		return minGuardInterval
	}
	inReach := min(float64(d.limit-use.held)/fastestGrowth, 1) * float64(time.Second)
	return max(time.Duration(inReach), guardCostRatio*cost, minGuardInterval)
}

func (d *watchdog) killLargest(t *tree, use int64) {
	var victim *member
	for _, m := range t.members {
		if t.counts(m) && (victim == nil || m.share.held > victim.share.held) {
			victim = m
		}
	}
	if victim == nil {
		return
	}
	// Measuring took time, in which the PID could have passed to another.
	if stat, ok := victim.proc.Stat(); !ok || stat.Started != victim.stat.Started {
		return
	}
	if syscall.Kill(victim.proc.PID, syscall.SIGKILL) != nil {
		return
	}
	victim.killed = true
	d.victims = append(d.victims, victim.proc.PID)
	d.onKill(victim.Process, use)
}

func (d *watchdog) killed(pid int) bool { return slices.Contains(d.victims, pid) }

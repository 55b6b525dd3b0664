package supervise

import (
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/headroom/headroom/cgroup"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/kernel"
)

const (
	// The pause between polls doubles from the first to the longest, and drops to the busy one when memory moves.
	firstInterval = 2 * time.Millisecond
	busyInterval  = 25 * time.Millisecond
	maxInterval   = time.Second

	// loneInterval is a wrapper's busy pause for one process, whose peak the kernel keeps.
	loneInterval = 250 * time.Millisecond

	// costRatio holds each of polling and exact measuring to about 1% of a core, however large the tree.
	costRatio = 100

	// killWindow is how long a process may take to end after the kernel has counted its kill.
	killWindow = 2 * time.Second

	maxVictims = 8

	// residentSlack covers the error of the kernel's per-CPU page counters.
	residentSlack = bytesize.MiB
)

// A watcher measures a tree on a goroutine of its own, so that a slow /proc never delays a signal.
type watcher struct {
	tree     *tree // nil without a usable /proc
	cgroup   *cgroup.Reader
	kills    func() (int64, error)
	watchdog *watchdog
	notices  sync.WaitGroup // calls of OnWatchdogKill

	wrapping   bool
	pid        int
	ownPeak    int64
	stop, done chan struct{}

	// For the goroutine that reaps.
	child kernel.Stat

	// For the goroutine that watches, until done is closed.
	seen      Result
	tmpfs     struct{ first, most, mapped int64 }
	lastTotal int64
	nextExact time.Time
	killCount int64
	lastKill  time.Time
	suspects  []Process // one for each poll that found kills
	settled   bool      // the last of them will not change
}

func newWatcher(cmd Command, wrapping bool) *watcher {
	w := &watcher{cgroup: cmd.Cgroup, wrapping: wrapping, stop: make(chan struct{}), done: make(chan struct{})}
	if kernel.System.ShowsSelf() {
		w.tree = newTree(kernel.System)
		w.tree.describe = cmd.Describe
		if wrapping || cmd.Adopted {
			w.tree.processes.AddChildrenOf(os.Getpid())
		}
	}
	if cmd.Cgroup != nil {
		w.kills = cmd.Cgroup.Kills
	}
	switch {
	case cmd.Cap == nil:
	case cmd.Cap.group != nil:
		w.kills, w.cgroup = cmd.Cap.group.events.Kills, nil
	default:
		w.watchdog = &watchdog{limit: cmd.Cap.limit, onKill: func(victim Process, use int64) {
			if cmd.OnWatchdogKill != nil {
				w.notices.Go(func() { cmd.OnWatchdogKill(victim, use) })
			}
		}}
	}
	w.readCgroup()
	w.tmpfs.first = w.tmpfs.most
	if w.kills != nil {
		var err error
		w.killCount, err = w.kills()
		w.seen.KillsKnown = err == nil
	}
	return w
}

func (w *watcher) start(pid int) {
	w.pid = pid
	if w.tree == nil {
		close(w.done)
		return
	}
	_, w.ownPeak = resident(kernel.System.Self())
	w.tree.processes.Add(pid)
	go w.watch()
}

// leaveOut names a child of ours that is not the command's. To count it would also take an exact measure of the command
// at each new peak, which holds up that one's calls of mmap.
func (w *watcher) leaveOut(pid int) {
	if w.tree != nil {
		w.tree.helper.Store(int64(pid))
	}
}

func (w *watcher) watch() {
	defer close(w.done)
	pause, lastCost := firstInterval, time.Duration(0)
	timer := time.NewTimer(pause)
	defer timer.Stop()
	for {
		select {
		case <-w.stop:
			return
		case <-timer.C:
		}
		began := time.Now()
		ended := w.tree.refresh()
		w.countKills(ended)
		w.readCgroup()
		bound, processes := w.tree.bound()
		// One slow poll is more likely our losing the CPU than a large tree.
		cost := time.Since(began)
		cost, lastCost = min(cost, lastCost), cost

		w.updatePeak(bound, processes)

		pause = min(2*pause, maxInterval)
		if change := bound.total() - w.lastTotal; max(change, -change) > w.lastTotal/100 {
			busy := busyInterval
			if w.wrapping && processes == 1 {
				busy = loneInterval
			}
			pause, w.lastTotal = min(pause, busy), bound.total()
		}
		wait := min(max(pause, costRatio*cost), maxInterval)
		if w.watchdog != nil {
			wait = min(wait, w.watchdog.guard(w.tree, bound, processes, cost))
		}
		timer.Reset(wait)
	}
}

func (w *watcher) updatePeak(now footprint, processes int) {
	for _, m := range w.tree.members {
		if m.Peak > w.seen.Largest.Peak && w.tree.counts(m) {
			w.seen.Largest = m.Process
		}
	}
	w.seen.PeakHeldSum, w.tmpfs.mapped = max(w.seen.PeakHeldSum, now.held), max(w.tmpfs.mapped, now.shared)
	if now.total() <= w.seen.Peak {
		return
	}
	if processes > 1 {
		began := time.Now()
		if began.Before(w.nextExact) {
			return
		}
		now = w.tree.exact()
		w.nextExact = began.Add(min(costRatio*time.Since(began), maxInterval))
	}
	if now.total() > w.seen.Peak {
		w.seen.Peak, w.seen.PeakFiles = now.total(), now.files
	}
}

func (w *watcher) readCgroup() {
	if w.cgroup == nil {
		return
	}
	memory, err := w.cgroup.Read()
	if err != nil {
		return
	}
	if memory.Source == cgroup.Host || !memory.UseKnown {
		w.cgroup = nil
		return
	}
	w.seen.CgroupPeak = max(w.seen.CgroupPeak, memory.Use.Total)
	w.tmpfs.most = max(w.tmpfs.most, memory.Use.Tmpfs)
}

// countKills reads the kernel's counter. ended is the largest process that has just vanished.
func (w *watcher) countKills(ended Process) {
	if !w.seen.KillsKnown {
		return
	}
	if count, err := w.kills(); err == nil {
		if count > w.killCount {
			w.seen.KernelKills += count - w.killCount
			w.lastKill, w.suspects, w.settled = time.Now(), append(w.suspects[:min(len(w.suspects), maxVictims-1)], Process{}), false
		}
		w.killCount = count
	}
	if n := len(w.suspects); n > 0 && !w.settled && time.Since(w.lastKill) < killWindow && ended.Peak > w.suspects[n-1].Peak {
		// The kernel takes the largest, so one that is larger than all who remain is the victim, whoever ends later.
		w.suspects[n-1], w.settled = ended, ended.Peak >= w.tree.largest()
	}
}

// statChild notes what reaping the child would erase.
func (w *watcher) statChild() {
	if w.tree == nil {
		return
	}
	if stat, ok := kernel.System.Proc(w.pid).Stat(); ok {
		w.child = stat
	}
}

// finish stops watching and fills in result. maxRSS is the kernel's figure for the child.
func (w *watcher) finish(result *Result, maxRSS int64) {
	close(w.stop)
	<-w.done

	var ended Process
	if w.tree != nil {
		delete(w.tree.members, w.pid)
		ended = w.tree.refresh()
	}
	w.countKills(ended)
	w.readCgroup()

	result.TmpfsGrowth = max(w.tmpfs.most-w.tmpfs.first-w.tmpfs.mapped, 0)
	result.Peak, result.PeakFiles, result.CgroupPeak = w.seen.Peak, w.seen.PeakFiles, w.seen.CgroupPeak
	result.Largest, result.PeakHeldSum = w.seen.Largest, w.seen.PeakHeldSum
	w.applyMaxRSS(result, maxRSS)

	result.KillsKnown, result.KernelKills, result.KernelVictims = w.seen.KillsKnown, w.seen.KernelKills, w.suspects
	result.ChildOOMKilled = result.Signal == os.Kill && time.Since(w.lastKill) < killWindow
	if w.watchdog != nil {
		result.WatchdogKills = len(w.watchdog.victims)
		result.ChildOOMKilled = result.ChildOOMKilled || result.Signal == os.Kill && w.watchdog.killed(w.pid)
	}
}

// applyMaxRSS adds what polling can miss. The kernel's figure is the highest that the child, or any one descendant
// that was waited for, ever reached; but it starts from our own, because the child began in our memory.
func (w *watcher) applyMaxRSS(result *Result, maxRSS int64) {
	if maxRSS <= w.ownPeak+residentSlack {
		if result.Largest.Name == "" {
			result.Largest.Name = w.child.Name
		}
		if result.Peak = max(result.Peak, result.Largest.Peak); result.Peak < maxRSS {
			result.Peak, result.PeakIsBound = maxRSS, true
		}
		return
	}
	switch {
	case maxRSS <= result.Largest.Peak:
	case w.child.ChildFaults == 0:
		result.Largest = Process{w.child.Name, maxRSS}
	case maxRSS <= 2*result.Largest.Peak:
		result.Largest.Peak = maxRSS
	case w.child.Faults > w.child.ChildFaults && w.child.Faults > maxRSS/2/int64(os.Getpagesize()):
		// A script that ran a few commands and then became the program: the page faults are its own.
		result.Largest = Process{w.child.Name, maxRSS}
	default:
		result.Largest = Process{Peak: maxRSS}
	}
	result.Peak = max(result.Peak, result.Largest.Peak)
}

// killMembers kills the processes of the tree, after watching has finished, and reports whether any was alive.
func (w *watcher) killMembers() (found bool) {
	if w.tree == nil {
		return false
	}
	w.tree.refresh()
	for pid, m := range w.tree.members {
		// A zombie holds no memory, and is its new parent's to reap.
		if m.memory.total() > 0 && syscall.Kill(pid, syscall.SIGKILL) == nil {
			found = true
		}
	}
	return found
}

//go:build unix && !linux

package supervise

import "sync"

// A watcher has no /proc to read here, so all that is known comes from the kernel when the child ends.
type watcher struct {
	notices sync.WaitGroup
}

func newWatcher(Command, bool) *watcher { return &watcher{} }

func (*watcher) start(int)    {}
func (*watcher) statChild()   {}
func (*watcher) leaveOut(int) {}

func (*watcher) killMembers() bool { return false }

func (*watcher) finish(result *Result, maxRSS int64) {
	result.Peak, result.Largest.Peak = maxRSS, maxRSS
}

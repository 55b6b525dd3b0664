package recorder

import (
	"strings"
	"sync"
	"time"

	"github.com/headroom/headroom/internal/host/hostlog"
	"github.com/headroom/headroom/internal/recording"
)

// A snapshot is not repeated within minBackoff. That doubles with each, so that a program which lives at its limit
// does not fill its log, and begins again once it has passed with room to spare.
const (
	minBackoff = 15 * time.Second
	maxBackoff = 15 * time.Minute
)

const recent = 2 * time.Second

// snapshots logs where the memory is as it runs out.
type snapshots struct {
	*run

	mu      sync.Mutex
	history recording.History
	next    time.Duration
	backoff time.Duration

	logged        recording.Sample // that of the last snapshot
	loggedAtLimit bool             // since the last that was due
	behind        bool             // its heap profile missed much of the heap
}

// note is shown every sample. It looks for itself too, since a burst may outrun the governor, or there may be none.
func (n *snapshots) note(s recording.Sample, urgency recording.Urgency) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.history.Add(s)
	if s.Time > n.next+n.backoff {
		n.backoff = 0
	}
	critical := s.Pressure == 2 || urgency == recording.Imminent || (s.Full() || s.Short() && s.AtLimit()) && s.Use() <= s.Limit
	// A start-up's snapshot must not stand in for that of the leak after it. The limit bounds how often this can hold.
	worse := n.logged.Limit > 0 && n.logged.Need() < s.Limit && (s.Need() >= n.logged.Need()+s.Limit/12 || s.AtLimit() && !n.loggedAtLimit)
	if critical && (n.due(s.Time) || worse) {
		n.logged, n.loggedAtLimit = s, n.loggedAtLimit || s.AtLimit()
		go n.recovering(n.write)
	}
}

// amend repeats a snapshot that came before the GC which names its cause.
func (n *snapshots) amend() {
	n.mu.Lock()
	behind := n.behind && n.now() < n.next-n.backoff+minBackoff
	n.behind = false
	n.mu.Unlock()
	if behind {
		n.write()
	}
}

// take is for the moment when pressure turns critical.
func (n *snapshots) take() {
	n.mu.Lock()
	due := n.due(n.now())
	n.mu.Unlock()
	if due {
		n.recovering(n.write)
	}
}

func (n *snapshots) due(now time.Duration) bool {
	if now < n.next {
		return false
	}
	n.backoff = min(max(2*n.backoff, minBackoff), maxBackoff)
	n.next, n.loggedAtLimit = now+n.backoff, false
	return true
}

func (n *snapshots) write() {
	s, _, err := n.meter.Read()
	if err != nil {
		return
	}
	t := recording.Timeline{Header: n.head, Running: true, Processes: otherProcesses(n.meter.Group(), s)}
	n.mu.Lock()
	t.Samples = append(n.history.Before(s.Time), s)
	n.logged, n.loggedAtLimit = s, n.loggedAtLimit || s.AtLimit()
	n.mu.Unlock()
	// A listing that was made a moment ago will do, and a new one may not end before the kill.
	heap, goroutines := n.sites.latestOf(recording.HeapFile), n.sites.latestOf(recording.GoroutineFile)
	if heap.total < s.Live/4*3 || s.Time-heap.at > recent {
		heap, _ = n.listSites(listHeap())
	}
	if s.Time-goroutines.at > recent {
		goroutines, _ = n.listSites(listGoroutines())
	}
	heap.at, goroutines.at = s.Time, s.Time
	t.Sites = append(heap.largest(), goroutines.largest()...)
	// Two at once would mix their lines.
	n.mu.Lock()
	defer n.mu.Unlock()
	n.behind = heap.total < s.Heap/2
	for _, line := range t.Summary() {
		n.log.Warn(strings.TrimPrefix(line, hostlog.Prefix))
	}
}

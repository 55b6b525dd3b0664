package record

import (
	"time"

	"github.com/headroom/headroom/cmd/internal/observe/probe"
	"github.com/headroom/headroom/internal/recording"
)

const (
	sampleInterval = 100 * time.Millisecond
	urgentInterval = 20 * time.Millisecond

	// startUp is how long a program is looked at more often, since nothing yet shows how it behaves.
	startUp = 2 * time.Second
)

// sampleProcess records root until it ends or the run does, and reports whether root ended.
// While root is no Go program, as an entry script is not, the figures are those of the Go program that it started.
func (r *run) sampleProcess(root *probe.Process) (gone bool) {
	subject := root
	defer func() {
		if subject != root {
			subject.Close()
		}
	}()
	var pace recording.Pace
	var nextSearch time.Duration
	var lastUse int64
	for {
		borrowed := r.borrowed(subject.PID)
		reading, err := subject.Read()
		if err != nil {
			if subject == root {
				return true
			}
			subject.Close()
			subject = root
			continue
		}
		s := &reading.Sample
		s.Time = r.now()
		if subject != root {
			s.Kills, _ = root.Kills()
		} else if root.Go == "" && s.Go == 0 && s.Time >= nextSearch {
			nextSearch = s.Time + min(s.Time/10, time.Second)
			if found := root.GoDescendant(0); found != nil {
				subject = found
				r.event("subject", "the figures are now those of %s, process %d", found.Program, found.PID)
				continue
			}
		}
		r.selectTraced(subject.PID, s.Go > 0 || subject.Go != "")
		if r.inspection != nil {
			r.readRuntime(subject, reading)
		}
		// A capture is given back before a kill, so a reader must not take it for another process that needs the room.
		recorded := reading
		if reading.Kills { // the figures are the cgroup's
			recorded.Sample.Others = max(s.Others-max(borrowed, r.borrowed(subject.PID)), 0)
		}
		r.add(recorded)
		pause, _ := pace.Next(*s)
		if s.Time < startUp {
			pause = min(pause, urgentInterval)
		} else if use := s.Use(); max(use-lastUse, lastUse-use) > use/64 {
			pause = min(pause, sampleInterval)
		}
		lastUse = s.Use()
		if !r.sleep(pause) {
			return false
		}
	}
}

// borrowed returns what the capture that is running has taken under the limit of a process.
func (r *run) borrowed(pid int) int64 {
	if r.inspection == nil {
		return 0
	}
	before := r.inspection.pause.before.Load()
	if before == nil || !r.wraps && !sharesCgroup(pid) {
		return 0
	}
	return max(r.inspection.self.Anonymous()-before.own, 0)
}

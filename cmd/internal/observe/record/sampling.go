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
		r.add(reading)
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

package steer

import (
	"time"

	"github.com/headroom/headroom/internal/bytesize"
)

const (
	// The pause between searches doubles from the first to the longest. Until a program is found it has the setting that
	// it started with.
	firstSearch, longestSearch = 2 * time.Millisecond, time.Second

	// soonSearch is the pause once there is a sign of a new program.
	soonSearch = 10 * time.Millisecond

	// searchCostRatio holds searching to 2% of a core, beside the opening of new programs.
	searchCostRatio = 50

	// newcomerUse is a change of use that a new process may be behind.
	newcomerUse = 4 * bytesize.MiB
)

// A search says when to look for new programs. Times are since the start.
type search struct {
	last, pause time.Duration
	cost        [2]time.Duration // of the last two: one that is slow may have lost the CPU
	unexplained int64
}

func (s *search) wait(now time.Duration) time.Duration {
	return s.last + min(max(s.pause, searchCostRatio*min(s.cost[0], s.cost[1])), longestSearch) - now
}

func (s *search) due(now time.Duration) bool { return s.wait(now) <= 0 }

func (s *search) restart() { s.pause = min(s.pause, firstSearch) }

func (s *search) done(now, cost time.Duration, starting bool) {
	if s.pause = min(max(2*s.pause, firstSearch), longestSearch); starting {
		s.pause, cost = min(s.pause, soonSearch), 0
	}
	s.last, s.cost = now, [2]time.Duration{cost, s.cost[0]}
}

// notice takes in the use that no known program has.
func (s *search) notice(unexplained int64) {
	if unexplained > s.unexplained+newcomerUse {
		s.pause, s.unexplained = min(s.pause, soonSearch), unexplained
	}
	s.unexplained = min(s.unexplained, unexplained)
}

package headroom

import (
	"runtime/debug"
	"strconv"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/config"
	"github.com/headroom/headroom/internal/policy"
)

// A setting is GOMEMLIMIT or GOGC, which the governor steers only while nobody else does.
type setting struct {
	name     string
	swap     func(value int64) (previous int64)
	fromEnv  bool  // the user set it in the environment, so it is never ours
	original int64 // what stop restores
	ours     int64 // what it holds unless other code has set it
	value    int64 // what it held when last seen
}

func newMemoryLimit(now int64, mode config.Mode, getenv func(string) string) setting {
	s := setting{name: "GOMEMLIMIT", swap: debug.SetMemoryLimit, original: policy.NoMemoryLimit, value: now}
	text := getenv(s.name)
	inherited, err := bytesize.Parse(text)
	// The runtime also takes "off", and sizes too large for our parser.
	s.inherit(err == nil && now == inherited || err != nil && text != "" && now > bytesize.Max,
		mode == config.Force || config.UsersMemoryLimit(getenv) == "")
	return s
}

func newGCPercent(now int, mode config.Mode, getenv func(string) string) setting {
	swap := func(value int64) int64 { return int64(debug.SetGCPercent(int(value))) }
	s := setting{name: "GOGC", swap: swap, original: policy.DefaultGCPercent, value: int64(now)}
	text := getenv(s.name)
	inherited, err := strconv.Atoi(text)
	s.inherit(text == "off" && now < 0 || err == nil && now == max(inherited, -1), mode == config.Force)
	return s
}

// inherit takes the present value as the starting point if the environment explains it.
// Any other value but the default was set by code.
func (s *setting) inherit(fromEnv, mayOverride bool) {
	if fromEnv {
		s.original, s.fromEnv = s.value, !mayOverride
	}
	s.ours = s.original
}

// takeOver remembers what the governor before had set, in case other code is holding that value to put it back.
func (s *setting) takeOver(previous setting) {
	if !previous.fromEnv && previous.isUsers() && !s.fromEnv {
		s.original, s.ours = previous.original, previous.ours
	}
}

// isUsers reports whether someone else's value is in force. Code that sets one for a while and then puts back what it
// found has handed the setting back; otherwise a GOGC that we had raised would stay raised for good.
func (s *setting) isUsers() bool { return s.fromEnv || s.value != s.ours }

func (s *setting) set(value int64) {
	if s.isUsers() || value == s.value {
		return
	}
	if previous := s.swap(value); previous != s.ours { // other code came in between
		s.swap(previous)
		s.value = previous
		return
	}
	s.ours, s.value = value, value
}

func (s *setting) restore() { s.set(s.original) }

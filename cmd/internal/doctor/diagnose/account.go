package diagnose

import (
	"cmp"
	"slices"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

// An Account says where the memory went. Sizes are in bytes, and Limit is 0 if there is none in the evidence.
type Account struct {
	Limit int64
	Parts []Part // only those that the evidence measures
}

// Use returns the sum of the parts. It passes Limit where nothing enforces that, as with HEADROOM_LIMIT or --limit.
func (a Account) Use() int64 { return sumOf(a.Parts) }

// A Part is one kind of use.
type Part struct {
	Name  string
	Bytes int64
}

// account works inwards: the kernel's figures give the whole, a table of processes divides what is anonymous,
// and the runtime's figures divide the Go program's share of that.
func (s *situation) account() Account {
	parts := s.accountOfMoment()
	if !s.exact {
		parts = s.accountOfFigures()
	}
	return Account{s.limit.Bytes, slices.DeleteFunc(parts, func(p Part) bool { return p.Bytes <= 0 })}
}

// accountOfMoment needs no guess: one sample has every part.
func (s *situation) accountOfMoment() (parts []Part) {
	m := s.moment
	switch m.Live = cmp.Or(m.Live, min(s.live.Value, m.Heap)); {
	case s.run == nil && m.Live > 0:
		parts = []Part{{"live heap", m.Live}, {"garbage, stacks and runtime", m.Go}}
	case m.Live > 0 || m.Heap > 0:
		// Stacks are taken first, since the heap may be larger than what is resident.
		parts = within([]Part{{"stacks", m.Stacks}, {"live heap", m.Live}, {"garbage or new", m.Heap - m.Live}, {"free heap and runtime", m.Go}}, m.Go)
		parts[0], parts[1], parts[2] = parts[1], parts[2], parts[0]
	default:
		parts = []Part{{"Go", m.Go}}
	}
	return append(within(parts, m.Go), Part{"the program", m.Unsplit}, Part{"buffer pools", s.pooled()}, Part{"outside Go", m.Native - s.pooled()},
		Part{"cache", m.Cache}, Part{"tmpfs", m.Tmpfs}, Part{"kernel", m.Kernel}, Part{"other processes", m.Others})
}

func (s *situation) accountOfFigures() []Part {
	u, split, p := s.group, s.split, s.program
	var own int64
	if p.own || split.ours.count > 0 {
		own = p.anonymous().Value
	}
	if split.ours.count > 0 && split.kill != nil {
		own = split.ours.held
	}
	others, whole := split.rest, s.containerUse().Value
	if u.known {
		whole = u.use
	} else if s.end.killed() && whole == 0 && s.limit.Kind != evidence.HostLimit {
		whole = s.limit.Bytes // it was full at the kill
	}
	if s.limit.Kind != evidence.HostLimit && split.kill == nil && whole > 0 && rose(whole, own+others, threshold.Rise) {
		others = 0 // the table is of the machine, not of the container
	}
	if u.Anonymous.Known { // resident sizes count shared pages more than once
		own = min(own, u.Anonymous.Value)
		others = min(others, u.Anonymous.Value-own)
	}

	parts, complete := s.accountOfRuntime()
	if room := cmp.Or(own, u.Anonymous.Value); room > 0 && !reaches(room, threshold.Tight, sumOf(parts)) {
		parts = nil // of another moment, or not resident
	} else if room > 0 {
		parts = within(parts, room)
	}
	switch inGo := sumOf(parts); {
	case inGo == 0 && own > 0:
		parts = []Part{{"the program", own}}
	case inGo == 0:
		parts = []Part{{"processes", max(u.Anonymous.Value-others, 0)}}
	case complete && split.kill == nil:
		parts = append(parts, Part{"outside Go", max(own-inGo, 0)})
	}
	if u.known {
		parts = append(parts, Part{"cache", u.Cache.Value}, Part{"tmpfs", u.Tmpfs.Value}, Part{"kernel", u.Kernel.Value + u.Sockets.Value})
	} else if p.Anonymous.Known && split.kill == nil {
		parts = append(parts, Part{"cache", p.File.Value}, Part{"tmpfs", p.Shared.Value})
	}
	parts = append(parts, Part{"other processes", others})
	if whole, sum := max(whole, own+others), sumOf(parts); sum > 0 && whole-sum > whole/200 { // less would print as 0%
		parts = append(parts, Part{"unknown", whole - sum})
	}
	return parts
}

// within takes what is not resident off the last parts, which are the likeliest to be untouched.
func within(parts []Part, room int64) []Part {
	for i := range parts {
		parts[i].Bytes = min(max(parts[i].Bytes, 0), room)
		room -= parts[i].Bytes
	}
	return parts
}

// accountOfRuntime divides what the Go runtime holds. It is complete if the parts add up to all of that.
func (s *situation) accountOfRuntime() (parts []Part, complete bool) {
	live := s.live.Value
	if r := s.stats; r.Sys.Known && r.HeapAlloc.Known && (r.HeapReleased.Known || s.native.low > 0) {
		parts = []Part{{"heap, live and garbage", r.HeapAlloc.Value}}
		if live > 0 && live < r.HeapAlloc.Value {
			parts = []Part{{"live heap", live}, {"garbage", r.HeapAlloc.Value - live}}
		}
		if parts = append(parts, Part{"stacks", r.Stacks.Value}); r.HeapSys.Known {
			parts = append(parts, Part{"free heap", max(r.HeapSys.Value-r.HeapReleased.Value-r.HeapAlloc.Value, 0)})
		}
		return append(parts, Part{"runtime", max(r.Sys.Value-r.HeapReleased.Value-sumOf(parts), 0)}), true
	}
	for _, run := range s.facts.Collections {
		if n := len(run.Cycles); n > 0 && run.Cycles[n-1].At == s.live.At {
			return []Part{{"live heap", live}, {"garbage", max(run.Cycles[n-1].End-live, 0)}, {"stacks", run.Cycles[n-1].Stacks}}, false
		}
	}
	return []Part{{"live heap", live}}, false
}

func sumOf(parts []Part) (sum int64) {
	for _, part := range parts {
		sum += part.Bytes
	}
	return sum
}

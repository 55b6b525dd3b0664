package diagnose

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

// ahead finds a goroutine that is further on in the same function: the holder of what the crowd waits for.
func (c crowd) ahead(dump evidence.GoroutineDump) (evidence.GoroutineGroup, bool) {
	for _, g := range dump.Groups {
		if wait := crowdWaitOf(g); wait != c.wait && wait != crowdChannel && slices.ContainsFunc(g.Stack, func(f evidence.Frame) bool {
			return f.Function == c.frame.Function && f.Line > c.frame.Line
		}) {
			return g, true
		}
	}
	return evidence.GoroutineGroup{}, false
}

// consumer finds a goroutine of the senders' package that is busy with what it received, if none of them has waited long.
func (c crowd) consumer(dump evidence.GoroutineDump) (evidence.GoroutineGroup, bool) {
	if c.wait != crowdChannel || c.Waited > 0 || c.State != "" && !c.sends() {
		return evidence.GoroutineGroup{}, false
	}
	pkg, _, _ := strings.Cut(frameName(c.frame), ".")
	for _, other := range crowdsOf(dump) {
		name := frameName(other.frame)
		if (other.wait == crowdSleep || other.wait == crowdBusy || other.wait == crowdNetwork) && !other.handler && !frameOnMain(other.Stack) &&
			strings.HasPrefix(name, pkg+".") && name != frameName(c.frame) && other.Count <= c.Count/10 && (c.sends() && !crowdChore.MatchString(name) || crowdConsumes.MatchString(name)) {
			return other.GoroutineGroup, true
		}
	}
	return evidence.GoroutineGroup{}, false
}

var (
	crowdConsumes = regexp.MustCompile(`(?i)\..*(?:consum|work|drain|process|writer|flush)`)
	crowdChore    = regexp.MustCompile(`(?i)\..*(?:janitor|clean|sweep|tick|report|stats|metrics|refresh|watch|heartbeat|setup)`)
)

// listens reports whether they wait for a peer's next message, as a server's own connections do.
func (c crowd) listens() bool {
	return c.wait == crowdNetwork && frameFixFor(c.Stack).bound == "" && (!c.handler || frameAny(c.Stack, "websocket")) &&
		!frameAny(c.Stack, "net/http.(*Transport)", "net/http.(*Client)", "net/http.(*body", "database/sql.", "Dial", "Write")
}

// attends reports whether each has a reader on an open connection beside it, as the writer of a WebSocket does.
func (c crowd) attends(dump evidence.GoroutineDump) bool {
	if c.wait != crowdChannel || c.sends() {
		return false
	}
	return slices.ContainsFunc(crowdsOf(dump), func(other crowd) bool {
		return other.listens() && 20*max(other.Count-c.Count, c.Count-other.Count) <= c.Count
	})
}

var crowdStreamName = regexp.MustCompile(`[sS]tream|SSE|\.sse|[sS]ubscribe|[wW]atch|[lL]ongPoll|\.(?:handle|serve)?[eE]vents$`)

// streams reports whether they are handlers that last as long as a client stays: on a hijacked connection, which the
// server no longer watches, or by their name waiting for events to send.
func (c crowd) streams(dump evidence.GoroutineDump) bool {
	if !c.handler || c.sends() {
		return false
	}
	if c.wait == crowdChannel {
		return !c.deserted(dump) && crowdStreamName.MatchString(frameName(c.frame))
	}
	inner := c.Stack[:max(slices.Index(c.Stack, *c.frame), 0)]
	return c.wait == crowdNetwork && frameAny(inner, "net.(*conn).Read") && !frameAny(inner, "net/http.", "database/sql.", "io.ReadAll") &&
		!slices.ContainsFunc(inner, func(f evidence.Frame) bool { return !frameIsStandard(f) }) &&
		c.Count >= 10*crowdCountIn(dump, "net/http.(*connReader).backgroundRead")
}

// abandoned reports whether they are closures whose function has returned, so that nobody is left to hear from them.
func (c crowd) abandoned(dump evidence.GoroutineDump) bool {
	starter, _, closure := strings.Cut(c.frame.Function, ".func")
	return closure && c.CreatedBy.Function == starter && c.Count >= 10*crowdCountIn(dump, starter)
}

// deserted reports whether they are handlers that wait for an event although their clients have gone. While one is
// connected, the server has a goroutine watch it.
func (c crowd) deserted(dump evidence.GoroutineDump) bool {
	return c.wait == crowdChannel && !c.sends() && frameAny(c.Stack, "net/http.(*conn).serve") &&
		c.Count >= 10*crowdCountIn(dump, "net/http.(*connReader).backgroundRead")
}

// crowdHeldBack counts those that wait in headroom. If many do, the work that is in flight has a bound.
func crowdHeldBack(dump evidence.GoroutineDump) (count int) {
	for _, g := range dump.Groups {
		if crowdIsHeldBack(g.Stack) {
			count += g.Count
		}
	}
	return count
}

func crowdCountIn(dump evidence.GoroutineDump, function string) (count int) {
	for _, g := range dump.Groups {
		if frameIn(g.Stack, function) {
			count += g.Count
		}
	}
	return count
}

// fixed reports whether they are a set that main started, or whose number is the same in every dump.
func (c crowd) fixed(facts *evidence.Facts) bool {
	dumps := crowdDumps(facts)
	return c.CreatedBy.Function == "main.main" ||
		len(dumps) > 1 && !slices.ContainsFunc(dumps, func(d evidence.GoroutineDump) bool { return c.countIn(d) != c.Count })
}

// round reports whether their number is one that a person would choose for a pool.
func (c crowd) round() bool { return c.Count%50 == 0 || c.Count%32 == 0 }

func (c crowd) sends() bool {
	return strings.HasPrefix(c.State, "chan send") || frameAny(c.Stack, "runtime.chansend", "io.(*pipe).write", "io.(*PipeWriter).Write")
}

// apart reports whether the heap is known, and is little of their doing. They then explain nothing of it.
func (c crowd) apart(facts *evidence.Facts) bool {
	_, share := c.holds(facts)
	series := heapSeries(facts)
	// What each was given when it started may have been allocated anywhere.
	return len(series) > 0 && share < 0.2 && series[len(series)-1].InUse.Value/int64(c.Count) > 4*bytesize.KiB
}

// holds returns the largest use of the heap that the crowd's functions, or the one that started it, allocated.
func (c crowd) holds(facts *evidence.Facts) (use heapUse, share float64) {
	series := heapSeries(facts)
	if len(series) == 0 {
		return use, 0
	}
	heap := slices.MaxFunc(series, func(a, b evidence.HeapProfile) int { return cmp.Compare(a.InUse.Value, b.InUse.Value) })
	for _, use := range heapUses(heap, heapSiteInUse) {
		if slices.ContainsFunc(use.site.Stack, func(f evidence.Frame) bool {
			return !frameIsLibrary(f) && (f.Function == c.CreatedBy.Function || slices.ContainsFunc(c.Stack, func(own evidence.Frame) bool {
				return own.Function == f.Function || strings.HasPrefix(own.Function, f.Function+".")
			}))
		}) {
			return use, heapShare(use.inUse, heap.InUse.Value)
		}
	}
	return use, 0
}

// holders counts the goroutines among which that memory is divided: the crowd, and those at other steps of the same call.
func (c crowd) holders(dump evidence.GoroutineDump, use heapUse) int {
	i := slices.IndexFunc(use.site.Stack, func(f evidence.Frame) bool { return !frameIsLibrary(f) && frameIn(c.Stack, f.Function) })
	if i < 0 {
		return c.Count
	}
	count := 0
	for _, g := range dump.Groups {
		if frameIn(g.Stack, use.site.Stack[i].Function) && crowdWaitOf(g) != crowdIdle {
			count += g.Count
		}
	}
	return max(count, c.Count)
}

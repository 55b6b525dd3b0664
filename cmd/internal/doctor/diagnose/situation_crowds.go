package diagnose

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/calls"
	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/recording"
)

// A wait is what some goroutines are doing.
type wait string

const (
	idle      wait = "idle" // as a server's are between requests
	heldBack  wait = "waiting in headroom for memory"
	onClient  wait = "holding a client's connection"
	onLock    wait = "waiting for a lock or a slot"
	onChannel wait = "blocked"
	asleep    wait = "asleep"
	onNetwork wait = "waiting for the network"
	busy      wait = "at work"
)

// A crowd is the goroutines that do the same thing in one function. Its stack is that of the largest group.
type crowd struct {
	evidence.GoroutineGroup
	frame   *evidence.Frame
	wait    wait
	handler bool // they serve requests
}

// crowds are what dumps and counts say of the goroutines.
type crowds struct {
	dumps   []evidence.GoroutineDump // of all goroutines, in order of time
	dump    evidence.GoroutineDump   // the largest of the latest: a pile-up may have drained by the last
	all     []crowd                  // of dump, the largest first, without the idle
	earlier []crowd                  // of the first dump, if that is another
	leaked  []crowd                  // that the runtime has proved cannot wake
	whole   bool                     // dump is no excerpt

	count     course // of all goroutines
	stacks    course
	total     int
	openFiles evidence.Figure

	main      evidence.Stack
	serves    bool
	stoppable bool // it catches signals, and so may end with status 0 at any time

	// Work that waits in headroom for memory.
	waiting int64 // the most at once
	inPool  bool
	caller  *evidence.Frame
}

func readCrowds(s *situation) (x crowds) {
	for _, d := range s.facts.Goroutines {
		// A goroutineleak profile lists only what has leaked.
		if leaks := slices.DeleteFunc(slices.Clone(d.Groups), func(g evidence.GoroutineGroup) bool { return !g.Leaked }); len(leaks) > 0 {
			if x.leaked = crowdsOf(leaks); len(leaks) == len(d.Groups) {
				continue
			}
		}
		if d.Total > 1 || len(s.facts.Goroutines) == 1 {
			x.dumps = append(x.dumps, d)
		}
	}
	if taken := slices.DeleteFunc(slices.Clone(x.dumps), func(d evidence.GoroutineDump) bool { return d.Traced }); len(taken) > 0 {
		x.dumps = taken // a trace's may be of another time, and count in another way
	}
	sortByTime(x.dumps, func(d evidence.GoroutineDump) time.Time { return d.Time })
	chosen := 0
	for i, d := range x.dumps {
		if !rose(int64(d.Total), int64(x.dump.Total), 1) {
			x.dump, chosen = d, i
		}
	}
	if x.all = crowdsOf(x.dump.Groups); chosen > 0 {
		x.earlier = crowdsOf(x.dumps[0].Groups)
	}
	listed := 0
	for _, g := range x.dump.Groups {
		if listed += g.Count; calls.OnMain(g.Stack) {
			x.main = g.Stack
		}
		x.serves = x.serves || calls.ServesUser(g.Stack) || calls.OnMain(g.Stack) && calls.Any(g.Stack, "net/http.(*Server).Serve", "grpc.(*Server).Serve")
		x.stoppable = x.stoppable || calls.Any(g.Stack, "os/signal.")
	}
	x.whole = (x.main != nil || len(x.dump.Groups) > threshold.Few) && reaches(listed, threshold.Tight, x.dump.Total)
	x.readCounts(s)
	x.readWaiting(s)
	return x
}

// readCounts takes the number of goroutines from the source that saw them latest, or else most often.
func (x *crowds) readCounts(s *situation) {
	noise, stackNoise := int64(threshold.Throng), threshold.Noise/4
	var counts, stacks []course
	if s.run != nil {
		counts = append(counts, courseOf(s.history(func(m recording.Sample) int64 { return m.Goroutines }), noise, "readings", s.short))
		stacks = append(stacks, courseOf(s.history(func(m recording.Sample) int64 { return m.Stacks }), stackNoise, "readings", s.short))
	} else {
		for _, series := range append(slices.Clone(s.series), s.facts.Counts) {
			counts = append(counts, courseOf(seriesOf(series, func(r evidence.RuntimeStats) evidence.Figure { return r.Goroutines }), noise, "readings", false))
			stacks = append(stacks, courseOf(seriesOf(series, func(r evidence.RuntimeStats) evidence.Figure { return r.Stacks }), stackNoise, "readings", false))
		}
		for _, run := range s.facts.Collections {
			var series []reading
			for _, c := range run.Cycles {
				series = append(series, reading{value: c.Stacks, since: c.Since, at: c.At})
			}
			stacks = append(stacks, courseOf(series, stackNoise, "collections", false))
		}
	}
	if len(counts) == 0 || s.run == nil || counts[0].peak == 0 {
		var series []reading
		for _, d := range x.dumps {
			series = append(series, reading{value: int64(d.Total), since: d.Since(x.dumps[0].Snapshot), at: d.At})
		}
		counts = append(counts, courseOf(series, noise, "dumps", false))
	}
	counts = slices.DeleteFunc(counts, func(c course) bool { return c.peak == 0 })
	x.count, x.stacks, x.openFiles = mostTelling(counts...), mostTelling(stacks...), s.stats.OpenFiles
	x.total = int(min(x.count.to, 1<<30))
}

func (x *crowds) readWaiting(s *situation) {
	for _, r := range s.history(func(m recording.Sample) int64 { return m.Waiting }) {
		if s.moment.Time-r.since <= threshold.Start { // a burst long before says nothing of this moment
			x.waiting = max(x.waiting, r.value)
		}
	}
	waiters, total := among(x.all, func(c crowd) bool {
		return c.wait == heldBack && calls.Any(c.Stack, poolCalls, calls.HeadroomPath+".Reserve", calls.HeadroomPath+"/httpmem.")
	})
	if x.waiting = max(x.waiting, int64(total)); total > 0 {
		x.caller = waiters[0].frame
	}
	x.inPool = slices.ContainsFunc(x.all, func(c crowd) bool { return calls.Any(c.Stack, poolCalls) })
}

const poolCalls = calls.HeadroomPath + "/bufpool.(*Pool)."

// waitOf goes by the state and by the calls of the standard library and of well-known packages, never by the user's names.
func waitOf(g evidence.GoroutineGroup) wait {
	inner, own := calls.UnderUser(g.Stack), calls.User(g.Stack)
	first := slices.IndexFunc(inner, func(f evidence.Frame) bool {
		return !strings.HasPrefix(f.Function, "runtime.") && !strings.HasPrefix(strings.TrimPrefix(f.Function, "internal/"), "sync.")
	})
	switch {
	case first >= 0 && calls.IsHeadroom(inner[first]):
		return heldBack
	case own == nil && calls.Any(inner, "persistConn).readLoop", "http2Client.keepalive", "ClientConn).readLoop"):
		return onClient
	case own == nil && (calls.Any(inner, "persistConn).writeLoop", "backgroundRead", "(*conn).serve", "erverConn).", "grpc/internal/transport.") &&
		!calls.Any(inner, "ServeHTTP", "handleStream") || calls.Any(inner, "runtime.gcBgMarkWorker") || calls.AtFault(inner) == nil):
		return idle
	case calls.Any(inner, "Mutex).", "semaphore.", "sql.(*DB).conn", "rate.(*Limiter)") && !calls.Any(inner, "connectionOpener") || strings.Contains(g.State, "Mutex"):
		return onLock
	case g.State == "sleep" || calls.Any(inner, "time.Sleep"):
		return asleep
	case g.State == "IO wait" || calls.Any(inner, "runtime_pollWait", "persistConn).roundTrip", "Transport).getConn"):
		return onNetwork
	case calls.Any(inner, "argon2.", "scrypt.", "runtime.gcAssistAlloc", "runtime.gcParkAssist"), g.State == "running", g.State == "runnable", g.State == "syscall", strings.HasPrefix(g.State, "GC "):
		return busy
	case g.State != "" || len(inner) == 0 || calls.Any(inner, "runtime.gopark", "runtime.chan", "runtime.select", "sync.", "io.(*pipe)", "awaitDone", "propagateCancel", "connectionOpener"),
		own == nil && !calls.IsStandard(inner[0]):
		return onChannel // a debug=1 profile hides the runtime's frames, so a wait on a channel ends in the caller
	}
	return busy
}

// crowdsOf returns the groups that are not idle, joined by function and wait, the largest first.
func crowdsOf(groups []evidence.GoroutineGroup) (all []crowd) {
	index := map[string]int{}
	for _, g := range groups {
		c := crowd{g, calls.AtFault(g.Stack), waitOf(g), calls.Serves(g.Stack)}
		if c.wait == idle || c.frame == nil {
			continue
		}
		key := c.frame.Function + string(c.wait)
		if i, seen := index[key]; seen {
			all[i].Count, all[i].Waited = all[i].Count+g.Count, all[i].Waited+g.Waited
			all[i].Minutes, all[i].ManyParents = max(all[i].Minutes, g.Minutes), all[i].ManyParents || g.ManyParents
		} else {
			index[key], all = len(all), append(all, c)
		}
	}
	slices.SortStableFunc(all, func(a, b crowd) int { return cmp.Compare(b.Count, a.Count) })
	return all
}

// before returns how many of a crowd the first dump has.
func (x crowds) before(c crowd) int {
	_, n := among(x.earlier, func(other crowd) bool { return other.frame.Function == c.frame.Function && other.wait == c.wait })
	return n
}

// in counts the goroutines that have a function on their stack.
func (x crowds) in(function string) (n int) {
	for _, g := range x.dump.Groups {
		if calls.In(g.Stack, function) {
			n += g.Count
		}
	}
	return n
}

// among returns the crowds that match, and the number of their goroutines.
func among(all []crowd, matches func(crowd) bool) (some []crowd, n int) {
	for _, c := range all {
		if matches(c) {
			some, n = append(some, c), n+c.Count
		}
	}
	return some, n
}

// atWorkOn matches the crowds that are inside a call which allocated a use, or were started by it.
func atWorkOn(use heapUse) func(crowd) bool {
	own := calls.User(use.site.Stack)
	return func(c crowd) bool {
		started := own != nil && own.Function != "main.main" && (c.CreatedBy.Function == own.Function || strings.HasPrefix(c.frame.Function, own.Function+"."))
		return c.wait != heldBack && (started || slices.ContainsFunc(use.site.Stack, func(f evidence.Frame) bool { return calls.In(c.Stack, f.Function) && isPath(f) }))
	}
}

func (c crowd) sends() bool {
	return strings.HasPrefix(c.State, "chan send") || calls.Any(c.Stack, "runtime.chansend", "io.(*pipe).write", "io.(*PipeWriter).Write")
}

// old reports whether most have waited for longer than a queue explains.
func (c crowd) old() bool { return c.Minutes >= threshold.Stuck && 2*c.Waited >= c.Count }

// listens reports whether they wait for a peer's next message, as a server's own connections do.
func (c crowd) listens() bool {
	return c.wait == onNetwork && calls.FixFor(c.Stack).Bound == "" && !calls.Any(calls.UnderUser(c.Stack),
		"net/http.", "database/sql.", "Dial", "Write")
}

// unwatched reports whether they are handlers whose connections the server no longer watches: their clients have
// gone, or they have hijacked them.
func (x crowds) unwatched(c crowd) bool {
	return calls.Any(c.Stack, "net/http.(*conn).serve") && !reaches(x.in("net/http.(*connReader).backgroundRead"), threshold.Part/2, c.Count)
}

// connected reports whether there is one for each open connection: its reader, or the writer beside that.
func (x crowds) connected(c crowd) bool {
	reads := func(c crowd) bool { return c.listens() && (!c.handler || x.unwatched(c)) }
	return reads(c) || c.wait == onChannel && !c.sends() && slices.ContainsFunc(x.all, func(other crowd) bool {
		return reads(other) && !reaches(max(other.Count-c.Count, c.Count-other.Count), 2*threshold.Level, c.Count)
	})
}

// pool reports whether they are a fixed set of workers: the same number in every dump, or started together by main's
// goroutine, or of a number that a person would choose.
func (x crowds) pool(c crowd) bool {
	switch {
	case c.sends() || c.ManyParents || c.handler || c.wait != onChannel && c.wait != asleep || c.Count >= threshold.Horde/2:
		return false
	case x.earlier != nil:
		return !x.grows(c)
	case c.Parent == 1:
		return c.Minutes-c.MinMinutes <= 1 && (c.CreatedBy.Function == "main.main" || c.Count < threshold.Horde/8)
	}
	return c.Count&(c.Count-1) == 0 || c.Count%50 == 0 && c.Count <= threshold.Throng
}

// grows reports whether a crowd is larger than in the first dump, and the whole count has not since levelled off.
func (x crowds) grows(c crowd) bool {
	before := x.before(c)
	return x.earlier != nil && c.Count >= before+threshold.Crowd && rose(int64(before), int64(c.Count), threshold.Rise) && !(x.count.holds() && x.count.sure)
}

// abandoned reports whether they are closures that send to a function which has returned.
func (x crowds) abandoned(c crowd) bool {
	starter, _, closure := strings.Cut(c.frame.Function, ".func")
	return closure && c.sends() && c.CreatedBy.Function == starter && !reaches(x.in(starter), threshold.Part/2, c.Count)
}

// ahead finds a goroutine that is further on in the same function: the holder of what the crowd waits for.
func (x crowds) ahead(c crowd) *crowd {
	for _, g := range x.dump.Groups {
		if slices.ContainsFunc(g.Stack, func(f evidence.Frame) bool { return f.Function == c.frame.Function && f.Line > c.frame.Line }) {
			// The cases of a select are on later lines, and are worked out before it waits.
			if w := waitOf(g); w != c.wait && (w != onChannel || c.sends()) && !(c.wait == onChannel && calls.Any(calls.UnderUser(g.Stack), "Ctx).Done", "time.After")) {
				return &crowd{g, calls.AtFault(g.Stack), w, false}
			}
		}
	}
	return nil
}

// receiver finds a goroutine of the senders' package that is busy and no producer, if none of them has waited long.
func (x crowds) receiver(c crowd, produces func(crowd) bool) *crowd {
	pkg, _, _ := strings.Cut(calls.Name(c.frame), ".")
	for i, other := range x.all {
		if c.sends() && c.Waited == 0 && (other.wait == asleep || other.wait == busy || other.wait == onNetwork) && !other.handler && !produces(other) &&
			!calls.OnMain(other.Stack) && strings.HasPrefix(calls.Name(other.frame), pkg+".") && other.frame.Function != c.frame.Function {
			return &x.all[i]
		}
	}
	return nil
}

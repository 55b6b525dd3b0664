package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

// A crowdWait is what some goroutines are doing.
type crowdWait string

const (
	crowdIdle    crowdWait = "idle" // as a server's are between requests
	crowdClient  crowdWait = "holding a client's connection"
	crowdLock    crowdWait = "waiting for a lock or a slot"
	crowdChannel crowdWait = "blocked"
	crowdSleep   crowdWait = "asleep"
	crowdNetwork crowdWait = "waiting for the network"
	crowdBusy    crowdWait = "at work"
)

// A crowd is the goroutines that do the same thing in one function. Its stack is that of the largest group.
type crowd struct {
	evidence.GoroutineGroup
	frame   *evidence.Frame
	wait    crowdWait
	handler bool // they serve requests
}

func crowdWaitOf(g evidence.GoroutineGroup) crowdWait {
	inner := g.Stack
	own := userFrame(g.Stack)
	if own != nil {
		inner = g.Stack[:slices.Index(g.Stack, *own)]
	}
	switch {
	case crowdIsHeldBack(inner):
		return crowdIdle
	case own == nil && frameAny(inner, "persistConn).readLoop", "http2Client.keepalive", "ClientConn).readLoop"):
		return crowdClient
	case own == nil && (frameAny(inner, "persistConn).writeLoop", "backgroundRead", "(*conn).serve", "erverConn).", "grpc/internal/transport.") &&
		!frameAny(inner, "ServeHTTP") || frameAny(inner, "runtime.gcBgMarkWorker") || frameAtFault(inner) == nil):
		return crowdIdle
	case frameAny(inner, "Mutex).", "semaphore.", "sql.(*DB).conn", "rate.(*Limiter)") || strings.Contains(g.State, "Mutex"):
		return crowdLock
	case g.State == "sleep" || frameAny(inner, "time.Sleep"):
		return crowdSleep
	case g.State == "IO wait" || frameAny(inner, "runtime_pollWait", "persistConn).roundTrip", "Transport).getConn"):
		return crowdNetwork
	case frameAny(inner, "argon2.", "scrypt."), g.State == "running", g.State == "runnable", g.State == "syscall", strings.HasPrefix(g.State, "GC "):
		return crowdBusy
	case g.State != "" || len(inner) == 0 || frameAny(inner, "runtime.gopark", "runtime.chan", "runtime.select", "sync.", "io.(*pipe)", "awaitDone", "propagateCancel", "connectionOpener"):
		// A debug=1 profile hides the runtime's frames, so a wait on a channel ends in the caller.
		return crowdChannel
	case own == nil && !frameIsStandard(inner[0]):
		return crowdChannel
	}
	return crowdBusy
}

// crowdIsHeldBack reports whether a goroutine waits in headroom for memory, which is the cure for a pile-up.
func crowdIsHeldBack(stack evidence.Stack) bool {
	i := slices.IndexFunc(stack, func(f evidence.Frame) bool {
		return !strings.HasPrefix(f.Function, "runtime.") && !strings.HasPrefix(strings.TrimPrefix(f.Function, "internal/"), "sync.")
	})
	return i >= 0 && frameIsHeadroom(stack[i])
}

// crowdsOf returns those of a dump that are not idle, the largest first.
func crowdsOf(dump evidence.GoroutineDump) []crowd {
	var crowds []crowd
	index := map[string]int{}
	for _, g := range dump.Groups {
		c := crowd{g, frameAtFault(g.Stack), crowdWaitOf(g), frameServes(g.Stack)}
		if c.wait == crowdIdle || c.frame == nil {
			continue
		}
		key := c.frame.Function + string(c.wait)
		if i, seen := index[key]; seen {
			crowds[i].Count, crowds[i].Waited = crowds[i].Count+g.Count, crowds[i].Waited+g.Waited
			crowds[i].Minutes = max(crowds[i].Minutes, g.Minutes)
		} else {
			index[key], crowds = len(crowds), append(crowds, c)
		}
	}
	slices.SortStableFunc(crowds, func(a, b crowd) int { return cmp.Compare(b.Count, a.Count) })
	return crowds
}

// crowdDumps returns the dumps in order of time, without lone tracebacks.
func crowdDumps(facts *evidence.Facts) []evidence.GoroutineDump {
	dumps := slices.DeleteFunc(slices.Clone(facts.Goroutines), func(d evidence.GoroutineDump) bool { return d.Total < 2 })
	if taken := slices.DeleteFunc(slices.Clone(dumps), func(d evidence.GoroutineDump) bool { return d.Traced }); len(taken) > 0 {
		dumps = taken // a trace's may be of another time, and count in another way
	}
	if !slices.ContainsFunc(dumps, func(d evidence.GoroutineDump) bool { return d.Time.IsZero() }) {
		slices.SortStableFunc(dumps, func(a, b evidence.GoroutineDump) int { return a.Time.Compare(b.Time) })
	}
	return dumps
}

func (c crowd) countIn(dump evidence.GoroutineDump) int {
	for _, other := range crowdsOf(dump) {
		if other.frame.Function == c.frame.Function && other.wait == c.wait {
			return other.Count
		}
	}
	return 0
}

func (c crowd) proof(total int) Proof {
	text := fmt.Sprintf("%d of %d goroutines are %s in %s", c.Count, total, c.wait, frameName(c.frame))
	if c.State != "" {
		text += " [" + c.State + "]"
	}
	if c.Waited > 0 {
		text += fmt.Sprintf(", %d of them for between 1 and %d minutes", c.Waited, c.Minutes)
	}
	return Proof{text, c.At}
}

// crowdCounts returns the readings that count goroutines, from the process that has had most.
func crowdCounts(facts *evidence.Facts) (counts []evidence.RuntimeStats, peak evidence.RuntimeStats) {
	for _, series := range append(runtimeSeries(facts), slices.Clone(facts.Counts)) {
		series = slices.DeleteFunc(series, func(r evidence.RuntimeStats) bool { return !r.Goroutines.Known })
		for _, r := range series {
			if r.Goroutines.Value > peak.Goroutines.Value {
				counts, peak = series, r
			}
		}
	}
	return counts, peak
}

var crowdStep = Step{"To see where they wait and for how long, take a dump once the load has stopped: a pile-up drains, and a leak stays",
	"curl -o goroutines.txt 'http://HOST:PORT/debug/pprof/goroutine?debug=2' && headroom doctor goroutines.txt"}

package diagnose

import (
	"cmp"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

// An Account says where the memory went. Sizes are in bytes, and Limit is 0 if there is none in the evidence.
type Account struct {
	Limit int64
	Parts []Part // only those that the evidence measures
}

// Use returns the sum of the parts. It passes Limit where nothing enforces that, as with HEADROOM_LIMIT or --limit.
func (a Account) Use() int64 { return accountSum(a.Parts) }

// A Part is one kind of use.
type Part struct {
	Name  string
	Bytes int64
}

// account works inwards: the kernel's figures give the whole, a table of processes divides what is anonymous,
// and the runtime's figures divide the Go program's share of that.
func account(facts *evidence.Facts) Account {
	limit, _ := memoryLimit(facts)
	a := Account{Limit: limit.Bytes}
	add := func(name string, size int64) {
		if size > 0 {
			a.Parts = append(a.Parts, Part{name, size})
		}
	}
	for _, exact := range []func(*evidence.Facts) ([]Part, bool){accountOfRecording, accountOfGovernor} {
		if parts, ok := exact(facts); ok {
			for _, part := range parts {
				add(part.Name, part.Bytes)
			}
			return a
		}
	}
	u, itemised := usageOf(facts)
	split := processSplitOf(facts)
	process, _ := usageOfProgram(facts)
	_, killed := wasKilled(facts)

	own, others := cmp.Or(process.Anonymous, process.Resident).Value, split.rest
	if split.ours.count > 0 && (split.kill != nil || own == 0) {
		own = split.ours.held
	}
	whole := usageOfContainer(facts).Value
	if itemised {
		whole = u.use
	} else if killed && whole == 0 && limit.Kind != evidence.HostLimit {
		whole = limit.Bytes // it was full at the kill
	}
	if limit.Kind != evidence.HostLimit && split.kill == nil && whole > 0 && own+others > whole*5/4 {
		others = 0 // the table is of the machine, not of the container
	}
	if u.Anonymous.Known { // resident sizes count shared pages more than once
		own = min(own, u.Anonymous.Value)
		others = min(others, u.Anonymous.Value-own)
	}

	parts, complete := accountOfRuntime(facts)
	inGo := accountSum(parts)
	if room := cmp.Or(own, u.Anonymous.Value); room > 0 && inGo > room*11/10 {
		parts, inGo = nil, 0 // of another moment, or not resident
	} else if room > 0 && inGo > room {
		parts, inGo = accountWithin(parts, room), room
	}
	for _, part := range parts {
		add(part.Name, part.Bytes)
	}
	switch {
	case inGo == 0 && own > 0:
		add("the program", own)
	case inGo == 0:
		add("processes", u.Anonymous.Value-others)
	case complete && split.kill == nil:
		add("outside Go", own-inGo)
	}
	if itemised {
		add("cache", u.Cache.Value)
		add("tmpfs", u.Tmpfs.Value)
		add("kernel", u.Kernel.Value+u.Sockets.Value)
	} else if process.Anonymous.Known {
		add("cache", process.File.Value)
		add("tmpfs", process.Shared.Value)
	}
	add("other processes", others)
	if whole = max(whole, own+others); len(a.Parts) > 0 {
		if rest := whole - accountSum(a.Parts); rest > whole/200 {
			add("unknown", rest)
		}
	}
	return a
}

// accountWithin takes what is not resident off the last parts, which are the likeliest to be untouched.
func accountWithin(parts []Part, room int64) []Part {
	for i := range parts {
		parts[i].Bytes = min(max(parts[i].Bytes, 0), room)
		room -= parts[i].Bytes
	}
	return parts
}

// accountOfRuntime divides what the Go runtime holds. It is complete if the parts add up to all of that.
func accountOfRuntime(facts *evidence.Facts) (parts []Part, complete bool) {
	for i := len(facts.Runtime) - 1; i >= 0; i-- {
		r := facts.Runtime[i]
		if !r.Sys.Known || !r.HeapAlloc.Known || !r.HeapReleased.Known {
			continue
		}
		parts = []Part{{"heap, live and garbage", r.HeapAlloc.Value}}
		if live, ok := accountLive(facts); ok && live <= r.HeapAlloc.Value {
			parts = []Part{{"live heap", live}, {"garbage", r.HeapAlloc.Value - live}}
		}
		parts = append(parts, Part{"stacks", r.Stacks.Value})
		if r.HeapSys.Known {
			parts = append(parts, Part{"free heap", max(r.HeapSys.Value-r.HeapReleased.Value-r.HeapAlloc.Value, 0)})
		}
		return append(parts, Part{"runtime", max(r.Sys.Value-r.HeapReleased.Value-accountSum(parts), 0)}), true
	}
	if c, ok := accountCycle(facts); ok {
		return []Part{{"live heap", c.Live}, {"garbage", max(c.End-c.Live, 0)}, {"stacks", c.Stacks}}, false
	}
	if live, ok := accountLive(facts); ok {
		return []Part{{"live heap", live}}, false
	}
	return nil, false
}

// accountCycle is the last collection of the run that ended with the largest heap.
func accountCycle(facts *evidence.Facts) (last evidence.Cycle, ok bool) {
	for _, run := range facts.Collections {
		if n := len(run.Cycles); n > 0 && run.Cycles[n-1].End >= last.End {
			last, ok = run.Cycles[n-1], true
		}
	}
	return last, ok
}

func accountLive(facts *evidence.Facts) (int64, bool) {
	if c, ok := accountCycle(facts); ok {
		return c.Live, true
	}
	var live evidence.Figure
	for _, heap := range facts.Heaps {
		live = cmp.Or(heap.InUse, live)
	}
	return live.Value, live.Value > 0
}

func accountSum(parts []Part) (sum int64) {
	for _, part := range parts {
		sum += part.Bytes
	}
	return sum
}

// memoryLimit returns the most trusted bound on resident memory, and of those the last.
func memoryLimit(facts *evidence.Facts) (limit evidence.Limit, ok bool) {
	for _, l := range facts.Limits {
		if l.Kind != evidence.AddressLimit && (!ok || l.Kind <= limit.Kind) {
			limit, ok = l, true
		}
	}
	// A kernel's log may hold the kills of other containers too.
	if kill, found := killInQuestion(facts); found && limit.Kind == evidence.ContainerLimit && kill.Cgroup.Limit.Value > 0 {
		limit.Bytes, limit.At = kill.Cgroup.Limit.Value, kill.Cgroup.Limit.At
	}
	return limit, ok
}

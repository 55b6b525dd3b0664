package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

// A usage is the kernel's best account of what fills the limit: at a kill if there is one, and of a cgroup
// rather than a machine.
type usage struct {
	evidence.Cgroup
	use, limit int64            // limit is 0 if unknown
	unlisted   int64            // charged, but on no line of memory.stat, as cgroup v1's kernel memory is
	earlier    *evidence.Cgroup // the first reading of a series
	atKill     bool
	onHost     bool
}

func usageOf(facts *evidence.Facts) (u usage, ok bool) {
	if u, ok = usageChosen(facts); !ok {
		return u, false
	}
	listed := u.Anonymous.Value + u.Cache.Value + u.Tmpfs.Value + u.Kernel.Value + u.Sockets.Value
	u.use = max(listed, u.Current.Value)
	if u.Anonymous.Known && u.Cache.Known {
		u.unlisted = u.use - listed
	}
	limit, _ := memoryLimit(facts)
	if u.limit = cmp.Or(u.Limit.Value, limit.Bytes); limit.Kind == evidence.GivenLimit && limit.Bytes > 0 {
		u.limit = limit.Bytes
	}
	return u, u.use > 0
}

func usageChosen(facts *evidence.Facts) (usage, bool) {
	itemised := func(c evidence.Cgroup) bool {
		return c.Anonymous.Known || c.Cache.Known || c.Kernel.Known || c.Tmpfs.Known || c.Sockets.Known || c.Refaults.Known
	}
	if kill, ok := killInQuestion(facts); ok && itemised(kill.Cgroup) {
		return usage{Cgroup: kill.Cgroup, atKill: true}, true
	} else if ok && kill.Host.Anonymous.Known {
		return usage{Cgroup: usageOfHost(kill.Host), atKill: true, onHost: true}, true
	}
	if first := slices.IndexFunc(facts.Cgroups, itemised); first >= 0 {
		u := usage{Cgroup: facts.Cgroups[first]}
		for _, c := range facts.Cgroups[first+1:] {
			if itemised(c) {
				u = usageFollowedBy(u, c, facts.Cgroups[first])
			}
		}
		return u, true
	}
	// Inside a container, meminfo and free describe the machine and not the container.
	if limit, _ := memoryLimit(facts); len(facts.Hosts) > 0 && limit.Kind != evidence.ContainerLimit {
		if h := facts.Hosts[len(facts.Hosts)-1]; processWasSampled(facts) && h.Available.Value > h.Total.Value/5 {
			return usage{}, false // the question is about one process, on a machine with room
		}
		host := facts.Hosts[len(facts.Hosts)-1]
		for _, h := range facts.Hosts {
			if h.Anonymous.Known {
				host = h
			}
		}
		return usage{Cgroup: usageOfHost(host), onHost: true}, host.Cache.Known
	}
	return usage{}, false
}

// usageFollowedBy moves on to a later reading. Files are not always read in the order that they were written,
// but the counters only rise; and a later reading is often only a grep of those counters.
func usageFollowedBy(u usage, next, first evidence.Cgroup) usage {
	if next.Refaults.Known && next.Refaults.Value < u.Refaults.Value {
		u.earlier = &next
		return u
	}
	next.Limit = cmp.Or(next.Limit, u.Limit)
	next.SomeStall, next.FullStall = cmp.Or(next.SomeStall, u.SomeStall), cmp.Or(next.FullStall, u.FullStall)
	if !next.Anonymous.Known && !next.Cache.Known {
		counters := next
		next = u.Cgroup
		next.Refaults, next.MajorFaults = cmp.Or(counters.Refaults, u.Refaults), cmp.Or(counters.MajorFaults, u.MajorFaults)
		next.SomeStall = counters.SomeStall
	}
	return usage{Cgroup: next, earlier: &first}
}

func usageOfHost(h evidence.Host) evidence.Cgroup {
	c := evidence.Cgroup{
		Snapshot: h.Snapshot, Limit: h.Total, Anonymous: h.Anonymous, Cache: h.Cache, Tmpfs: h.Tmpfs, PageTables: h.PageTables,
		SlabReclaimable: h.SlabReclaimable, SlabUnreclaimable: h.SlabUnreclaimable, KernelStacks: h.KernelStacks,
		Kernel: h.SlabUnreclaimable,
	}
	c.Kernel.Value += h.SlabReclaimable.Value + h.PageTables.Value + h.KernelStacks.Value
	if h.Total.Known && h.Free.Known {
		c.Current = evidence.Figure{Value: max(h.Total.Value-h.Free.Value, 0), Known: true, At: h.Total.At}
	}
	return c
}

// share is the part of the memory in use that size makes up.
func (u usage) share(size int64) float64 { return min(float64(size)/float64(u.use), 1) }

// fullness is how near the limit the use is. With no limit known, the question itself is taken to say that it is.
func (u usage) fullness() float64 {
	if u.limit == 0 || u.atKill {
		return 1
	}
	return float64(u.use) / float64(u.limit)
}

// confidence weighs a part by how much of the use it is, and by whether that use matters.
func (u usage) confidence(size int64) (Confidence, bool) {
	share, full := u.share(size), u.fullness()
	switch {
	case size < 16*bytesize.MiB || share < 0.25 || full < 0.1:
		return Low, false
	case share >= 0.55 && full >= 0.45 && size >= 32*bytesize.MiB && (u.Anonymous.Known || u.Current.Known):
		return High, true
	case share >= 0.4 && full >= 0.25 && size > u.Anonymous.Value:
		return Medium, true
	}
	return Low, full >= 0.7
}

// proofs state the whole, then the part at issue, then what the processes themselves hold.
func (u usage) proofs(part ...Proof) []Proof {
	text := bytesize.Format(u.use) + " is in use"
	if u.atKill {
		text = bytesize.Format(u.use) + " was in use at the kill"
	}
	if u.limit > 0 && u.onHost {
		text += ", of the machine's " + bytesize.Format(u.limit)
	} else if u.limit > 0 {
		text += ", of a limit of " + bytesize.Format(u.limit)
	}
	proofs := append([]Proof{{text, cmp.Or(u.Current.At, u.At)}}, part...)
	if u.Anonymous.Known {
		proofs = append(proofs, u.proof("Anonymous memory, which includes all of Go's heap,", u.Anonymous))
	}
	return proofs
}

func (u usage) proof(what string, f evidence.Figure) Proof {
	return Proof{fmt.Sprintf("%s is %s, %.0f%% of the use", what, bytesize.Format(f.Value), 100*u.share(f.Value)), f.At}
}

// usageSetting rounds a size down to whole MiB, written as GOMEMLIMIT takes it.
func usageSetting(size int64) string { return fmt.Sprintf("%dMiB", size/bytesize.MiB) }

// usageLimitFor is a limit that holds size with a quarter to spare, in steps of 64 MiB.
func usageLimitFor(size int64) string {
	const step = 64 * bytesize.MiB
	return usageSetting((size + size/4 + step - 1) / step * step)
}

// usageOfProgram is the latest reading of the Go program's resident memory.
func usageOfProgram(facts *evidence.Facts) (evidence.Process, bool) {
	var best evidence.Process
	for _, p := range facts.Processes {
		alone := p.Table == evidence.Origin{}
		if p.Resident.Known && (alone || !best.Anonymous.Known && processIsNamedGo(facts, p.Name)) {
			best = p
		}
	}
	if table := processLastTable(facts); !best.Resident.Known && len(table) == 1 {
		best = table[0]
	}
	if !best.Resident.Known {
		for _, r := range facts.Runtime {
			best.Resident = cmp.Or(r.Resident, best.Resident)
		}
	}
	return best, best.Resident.Known
}

// usageOfContainer is the largest use that docker stats or kubectl top shows.
func usageOfContainer(facts *evidence.Facts) (use evidence.Figure) {
	for _, c := range facts.Containers {
		if c.Use.Value > use.Value && !c.Hearsay {
			use = c.Use
		}
	}
	for _, c := range facts.Cgroups {
		use = cmp.Or(c.Current, use)
	}
	return use
}

package diagnose

import (
	"cmp"
	"slices"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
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
	known      bool
}

func (s *situation) readUsage() usage {
	u := s.chooseUsage()
	listed := u.Anonymous.Value + u.Cache.Value + u.Tmpfs.Value + u.Kernel.Value + u.Sockets.Value
	u.use = max(listed, u.Current.Value)
	if u.Anonymous.Known && u.Cache.Known {
		u.unlisted = u.use - listed
	}
	if u.limit = cmp.Or(u.Limit.Value, s.limit.Bytes); s.limit.Kind == evidence.GivenLimit && s.limit.Bytes > 0 {
		u.limit = s.limit.Bytes
	}
	u.known = u.use > 0
	return u
}

func (s *situation) chooseUsage() (u usage) {
	itemised := func(c evidence.Cgroup) bool {
		return c.Anonymous.Known || c.Cache.Known || c.Kernel.Known || c.Tmpfs.Known || c.Sockets.Known || c.Refaults.Known
	}
	if s.kill != nil && itemised(s.kill.Cgroup) {
		return usage{Cgroup: s.kill.Cgroup, atKill: true}
	} else if s.kill != nil && s.kill.Host.Anonymous.Known {
		return usage{Cgroup: s.kill.Host.AsCgroup(), atKill: true, onHost: true}
	}
	if groups := s.facts.Cgroups; slices.ContainsFunc(groups, itemised) {
		first := slices.IndexFunc(groups, itemised)
		u.Cgroup = groups[first]
		for _, c := range groups[first+1:] {
			if itemised(c) {
				u = usageFollowedBy(u, c, groups[first])
			}
		}
		return u
	}
	sampled := slices.ContainsFunc(s.facts.Processes, func(p evidence.Process) bool { return p.Sampled })
	// Inside a container, meminfo and free describe the machine and not the container.
	for _, h := range s.facts.Hosts {
		// Of one process on a machine with room, the rest of the machine is no part of the question.
		if s.limit.Kind != evidence.ContainerLimit && h.Cache.Known && (h.Anonymous.Known || !u.Anonymous.Known) &&
			!(sampled && reaches(h.Available.Value, threshold.Matters, h.Total.Value)) {
			u = usage{Cgroup: h.AsCgroup(), onHost: true}
		}
	}
	return u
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

// proofs state the whole, then the part at issue, then what the processes themselves hold.
func (u usage) proofs(part ...Proof) []Proof {
	text := size(u.use) + " is in use"
	if u.atKill {
		text = size(u.use) + " was in use at the kill"
	}
	if u.limit > 0 && u.onHost {
		text += ", of the machine's " + size(u.limit)
	} else if u.limit > 0 {
		text += ", of a limit of " + size(u.limit)
	}
	proofs := append([]Proof{{text, cmp.Or(u.Current.At, u.At)}}, part...)
	if u.Anonymous.Known {
		proofs = append(proofs, u.proof("Anonymous memory, which includes all of Go's heap,", u.Anonymous))
	}
	return proofs
}

func (u usage) proof(what string, f evidence.Figure) Proof {
	return proof(f.At, "%s is %s, %.0f%% of the use", what, size(f.Value), 100*shareOf(f.Value, u.use))
}

// containerUse is the largest use that docker stats or kubectl top shows, or the cgroup's.
func (s *situation) containerUse() (use evidence.Figure) {
	for _, c := range s.facts.Containers {
		if c.Use.Value > use.Value && !c.Hearsay {
			use = c.Use
		}
	}
	for _, c := range s.facts.Cgroups {
		use = cmp.Or(c.Current, use)
	}
	return use
}

package diagnose

import (
	"cmp"
	"slices"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/recording"
)

// measureParts bounds each part of the memory, and gives it its share and its explainer.
func (s *situation) measureParts() {
	u, m := s.group, s.moment
	switch {
	case s.exact && m.Use() > 0:
		s.use = m.Use()
	case u.known && (!u.onHost || u.atKill):
		s.use = u.use - u.Cache.Value
	case s.end.killed() && s.limit.Bytes > 0:
		s.use = s.limit.Bytes
	default:
		s.use = max(s.program.anonymous().Value+s.split.rest, s.live.Value)
	}
	s.work, s.block = s.readWork(), s.readBlock()
	s.measureGo()
	s.measureNative()
	s.measureOthers()
	s.measureSystem()
	s.goroutines.explain, s.heap.explain, s.garbage.explain, s.retained.explain = s.explainGoroutines, s.explainHeap, s.explainGarbage, s.explainRetained
	s.native.explain, s.others.explain, s.tmpfs.explain, s.kernel.explain = s.explainNative, s.explainOthers, s.explainTmpfs, s.explainKernel
}

// measured returns a part that a recording or the governor saw beside all the others.
func (s *situation) measured(figure func(recording.Sample) int64) part {
	bytes := figure(s.moment)
	p := part{low: bytes, high: bytes, share: shareOf(bytes, s.use), at: s.momentAt, exact: true}
	p.course = courseOf(s.history(figure), max(threshold.Noise, scaled(s.use, threshold.Part/2)), "readings", s.short)
	return p
}

func (s *situation) measureGo() {
	m, heap, crowds := s.moment, &s.heap, s.crowds
	most := s.use // that Go can have
	if s.exact && m.Use() > 0 {
		most = m.Go + m.Unsplit + m.Untouched()
	} else if u := s.group; u.atKill && u.Anonymous.Known || s.program.atKill {
		most = min(cmp.Or(u.Anonymous.Value, s.use), cmp.Or(s.program.anonymous().Value, s.use))
	}
	bound := func(p *part, low, high int64) {
		p.low, p.high, p.at, p.exact = low, min(high, most), s.live.At, s.exact || most < s.use
		if p.share = shareOf(p.high, s.use); s.use == 0 {
			p.share = 1
		}
	}
	// What was allocated since the last collection may all be live.
	bound(heap, s.live.Value, max(s.live.Value, min(s.goal.Value, 2*s.live.Value), min(m.Heap, m.Need()), s.block.bytes))
	heap.suspect = s.block.bytes > 0 || s.sites.keeps || s.work.buffers
	if heap.course.rises() || s.block.bytes > 0 {
		heap.covers = []*part{&s.garbage}
	}

	// The collector lets the heap reach its goal, unless GOMEMLIMIT or the governor holds it below the limit.
	goal, bounded := s.goal.Value, s.memoryLimit.Known && (!s.fills(s.memoryLimit.Value, threshold.Tight) || s.memoryLimit.Value < s.limit.Bytes && s.fills(s.live.Value, threshold.Most)) || s.facts.Steering.Mode == evidence.Steers
	if s.collectorOff() {
		goal = max(goal, s.use, threshold.Block)
	}
	bound(&s.garbage, 0, goal)
	switch {
	case bounded || s.pace.thrashes() || !rose(s.live.Value, goal, threshold.Rise) || s.end.outcome == finished:
	case s.limit.Bytes == 0:
		s.garbage.suspect = s.end.killed() && (s.collectorOff() || heap.course.holds() && s.live.Value >= threshold.Large)
	case s.end.killed():
		s.garbage.suspect = s.fills(goal+goal/8+threshold.Noise, 1)
	default:
		s.garbage.suspect = (s.goal.Known || s.governor != nil) && s.fills(goal+threshold.Noise, 1)
	}
	if !s.garbage.suspect || s.fills(s.live.Value+threshold.Noise, threshold.Tight) {
		s.garbage = part{}
	} else if !heap.course.rises() || !heap.course.sure && !s.fills(s.live.Value, threshold.Lead) {
		s.garbage.share = max(s.garbage.share, heap.share)
	} else {
		s.garbage.share = min(s.garbage.share, heap.share)
	}

	// A goroutine has a stack, a record in the heap, and all that it refers to.
	g := &s.goroutines
	stacks := max(crowds.stacks.peak, int64(crowds.total)*threshold.BytesEach/8)
	inStep := crowds.count.rises() && crowds.stacks.rises() && reaches(crowds.stacks.to-crowds.stacks.from, threshold.Lead, heap.course.to-heap.course.from)
	// The runtime's records are a small part of a heap that something else fills.
	traced := s.traces.clients || s.traces.bytes > 0 && (reaches(s.traces.bytes, threshold.Part/2, s.live.Value) || s.sites.share < threshold.Full)
	proven := s.work.heavy || s.work.burst || s.keeper.inGoroutines() || s.live.Value <= max(stacks, threshold.Noise) || traced || inStep
	// Where nothing names what the heap holds, goroutines that came with it are the likelier.
	_, accrued := among(crowds.all, func(c crowd) bool { return c.old() && c.Minutes > c.MinMinutes+threshold.Stuck })
	likely := s.keeper.Holder == nil && (crowds.count.rises() || accrued >= threshold.Throng || crowds.count.drained() || !heap.course.rises()) && (s.sites.lead.inUse == 0 || s.work.parked) ||
		crowds.stacks.rises() && crowds.count.readings == 0 && heap.course.to-heap.course.from <= int64(threshold.Crowd)*(crowds.stacks.to-crowds.stacks.from)
	if s.goroutinesExplainHeap = proven || likely; s.goroutinesExplainHeap {
		bound(g, stacks, most)
		g.course = mostTelling(crowds.count, crowds.stacks)
	} else {
		bound(g, stacks, stacks)
		g.share = min(g.share, threshold.Part/2+shareOf(stacks, stacks+s.live.Value))
	}
	if g.suspect = true; proven {
		g.covers = []*part{heap, &s.garbage}
	}
}

func (s *situation) collectorOff() bool {
	return s.gcPercent.Value < 0 && !s.memoryLimit.Known && len(s.facts.Collections) == 0
}

// measureNative divides what the process has beyond Go's own: what Go has released may stay resident, in huge pages
// or lazily freed, so only what is beyond that is outside.
func (s *situation) measureNative() {
	if m := s.moment; s.exact && m.Unsplit == 0 {
		s.native = s.measured(func(m recording.Sample) int64 { return m.Native })
		if s.governor != nil {
			first := s.facts.Governors[0]
			s.native.course = courseOf([]reading{{value: first.Native.Value - first.Pooled.Value}, {value: m.Native - s.pooled(), at: s.momentAt}}, threshold.Large, "scrapes", false)
		}
		return
	}
	p, f := s.program, s.footprint
	resident, huge := p.anonymous(), cmp.Or(p.HugePages, s.group.HugePages)
	if !p.known || f.proof.Text == "" {
		return
	}
	excess, outside := resident.Value-f.held-p.LazyFree.Value, resident.Value-f.mapped
	if huge.Known && p.LazyFree.Known && f.counted {
		outside = max(outside, excess-huge.Value)
	}
	// Only gctrace runs up to a kill. Any other figure of Go's is from before it, when the heap may have been smaller.
	stale := p.atKill && len(s.facts.Collections) == 0
	inferred := stale || !p.own || !f.counted || s.exact // what a recording could not split may be mapped files
	if outside >= threshold.Large {
		n := part{low: outside, high: resident.Value - s.live.Value, share: shareOf(outside, resident.Value), at: resident.At, inferred: inferred}
		if c := p.course; c.rises() && c.to-c.from >= threshold.Large && (!s.heap.course.rises() || c.to-c.from > 4*(s.heap.course.to-s.heap.course.from)) {
			n.course = c
		}
		// Twice Go's own is a fault under any limit. Without a split by kind, the pages of a large binary count too.
		n.suspect = n.share >= threshold.Most && !stale && (p.Anonymous.Known || outside >= 2*threshold.Large)
		s.native = n
	}
	if excess >= threshold.Large && !reaches(outside, threshold.Lead, excess) && f.counted && !p.atKill && (!huge.Known || reaches(huge.Value, threshold.Lead, excess)) {
		s.retained = part{low: excess, high: excess, share: shareOf(excess, resident.Value), at: resident.At, inferred: !huge.Known}
	}
}

// pooled is the part of the memory outside Go that the governor's metrics count in buffer pools.
func (s *situation) pooled() int64 {
	if s.governor == nil {
		return 0
	}
	return min(s.governor.Pooled.Value, s.moment.Native)
}

func (s *situation) measureOthers() {
	split, u, own := s.split, s.group, s.program.anonymous()
	switch {
	case s.exact:
		s.others = s.measured(func(m recording.Sample) int64 { return m.Others })
		// The kernel kills the largest, so a program that was spared was not that.
		if s.end.spared && s.others.share < threshold.Lead && !s.fills(s.use-s.moment.Others, threshold.Most) {
			s.others = part{high: s.limit.Bytes, share: 1, at: s.momentAt, inferred: true, suspect: true}
		} else if !s.short {
			s.others.course = course{} // they may be in the cgroup and no concern of this program's
		}
	case len(split.others) > 0 && split.rest > split.ours.held && (!u.Anonymous.Known || reaches(u.Anonymous.Value, threshold.Lead, s.use)):
		if s.end.killed() || s.limit.Bytes > 0 || split.ours.count > 0 && reaches(split.rest, threshold.Full, split.rest+split.ours.held) {
			s.others = part{low: split.rest, high: split.rest, share: shareOf(split.rest, max(s.use, split.rest+split.ours.held))}
		}
	case u.known && !u.atKill && !u.onHost && s.program.own && reaches(u.Anonymous.Value-own.Value, threshold.Most, s.use):
		rest := u.Anonymous.Value - own.Value
		s.others = part{low: rest, high: rest, share: shareOf(rest, s.use), at: own.At, inferred: true}
	case s.sidecar() != nil:
		s.others = part{share: 1, inferred: true, suspect: true}
	}
}

// sidecar returns the container that was killed, if that is not the Go program's.
func (s *situation) sidecar() (victim *evidence.Container) {
	all := s.facts.Containers
	spared := slices.ContainsFunc(all, func(c evidence.Container) bool { return c.Name != "" && !c.OOMKilled && c.Restarts.Known })
	named := slices.ContainsFunc(all, func(c evidence.Container) bool { return s.facts.NamesAsGo(c.Name) })
	for i, c := range all {
		if !c.OOMKilled || !c.Restarts.Known {
			continue
		}
		if !spared || s.facts.NamesAsGo(c.Name) || !named && !evidence.IsForeign(c.Name) {
			return nil
		}
		victim = &all[i]
	}
	return victim
}

// measureSystem bounds tmpfs, the kernel's own memory and the cache. Without memory.stat they are what a process or
// a volume shows of them.
func (s *situation) measureSystem() {
	u, p := s.group, s.program
	of := func(f evidence.Figure, whole int64, inferred bool) part {
		return part{low: f.Value, high: f.Value, share: shareOf(f.Value, whole), at: f.At, exact: s.exact, inferred: inferred}
	}
	if u.known {
		unsplit := !u.Anonymous.Known && !u.Current.Known
		whole := u.use - u.Cache.Value
		s.tmpfs, s.cache = of(u.Tmpfs, whole, unsplit), of(u.Cache, u.use, unsplit)
		s.kernel = of(evidence.Known(u.Kernel.Value+u.Sockets.Value, cmp.Or(u.Kernel.At, u.Sockets.At)), whole, unsplit)
		// Only cgroup v1 leaves kernel memory out of memory.stat, and it then shows as a gap.
		if !u.Kernel.Known && !u.onHost && u.unlisted > s.kernel.low {
			s.kernel = of(evidence.Known(s.kernel.low+u.unlisted, u.Current.At), whole, true)
		}
		if u.onHost { // every machine has cache and slab
			for _, p := range []*part{&s.tmpfs, &s.kernel, &s.cache} {
				if !reaches(p.low, threshold.Matters, u.limit) || !u.atKill && !reaches(u.use, threshold.Full, u.limit) {
					*p = part{}
				}
			}
		}
	}
	container := s.containerUse()
	if rest := container.Value - p.Resident.Value - s.split.rest; !u.known && p.own && reaches(rest, threshold.Most, container.Value) {
		s.cache = of(evidence.Known(rest, container.At), container.Value, true)
	} else if (!u.known || u.onHost) && reaches(p.File.Value, threshold.Most, p.Resident.Value) && p.File.Value >= threshold.Large {
		s.cache = of(p.File, p.Resident.Value, true)
		s.cache.suspect = true
	}
	if u.Tmpfs.Known {
		return
	}
	s.tmpfs = of(p.Shared, p.Resident.Value, true)
	for _, c := range s.facts.Containers {
		switch {
		case c.VolumeUse.Value > max(p.Resident.Value, s.tmpfs.low):
			s.tmpfs = of(c.VolumeUse, max(s.use, c.VolumeUse.Value), s.limit.Bytes == 0 || c.VolumeUse.Value > s.limit.Bytes)
			s.tmpfs.covers = []*part{&s.garbage}
		case c.MemoryVolume.Text != "" && !c.VolumeUse.Known && s.tmpfs.low == 0 && (s.end.killed() || s.cache.inferred || c.Eviction.Text != ""):
			s.tmpfs = part{low: s.cache.low, share: s.cache.share, at: c.MemoryVolume.At, inferred: true, suspect: true}
		}
	}
}

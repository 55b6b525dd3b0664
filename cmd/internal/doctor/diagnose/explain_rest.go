package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

// explainRest is for evidence in which no part is the cause: a kill without one, another end, or nothing wrong.
// hinted is whether some part may be.
func (s *situation) explainRest(hinted bool) []*Finding {
	if s.end.killed() {
		return []*Finding{s.explainKill(hinted)}
	}
	other := s.explainOtherEnd()
	switch {
	case other != nil && (other.Kind != Healthy || !s.hasGoFigures()):
		return []*Finding{other}
	case other != nil:
		other.Kind = OOMKill // whether memory is healthy is for Go's figures to say
		return []*Finding{s.explainHealth(hinted), other}
	case s.program.course.edgesUp() && !s.hasGoFigures() && s.end.outcome != finished:
		f := &Finding{
			Kind: HeapGrowth, Evidence: []Proof{s.program.course.tell("Its memory", size)}, Fix: "Collect the evidence below before changing anything.",
			Summary: "The process is growing; this evidence cannot tell a leak in the heap from garbage, a start-up or memory outside Go",
		}
		f.guessIf(true, s.stepHolder())
		return []*Finding{f}
	}
	return []*Finding{s.explainVirtual(), s.explainHealth(hinted)}
}

func (s *situation) explainKill(hinted bool) *Finding {
	f := &Finding{
		Kind: OOMKill, next: []Step{s.stepWhole()},
		Summary: "It was killed for want of memory, but this evidence does not show what held it",
		Fix:     "Collect the evidence below before changing anything: a leak, a burst and memory outside Go all end like this.",
	}
	if s.end.outcome == presumed {
		f.Summary = "It may have been killed for want of memory, but this evidence shows neither that nor a cause"
	}
	if s.limit.Bytes > 0 {
		f.Evidence = append(f.Evidence, s.proofOfLimit())
	}
	if k := s.kill; k == nil {
		f.next = append(f.next, stepKillReport)
	} else if k.Victim.Anonymous.Known {
		v := k.Victim
		if f.cite(v.At, "%s had %s of anonymous memory", v.Name, size(v.Anonymous.Value)); s.fills(v.Anonymous.Value, threshold.Full) {
			f.Summary = fmt.Sprintf("%s was killed when its own memory filled the limit, but this evidence does not show what in it grew", v.Name)
		}
		if k.OnHost {
			f.cite(k.At, "The whole machine ran out, not a container")
		}
	}
	set := s.memoryLimit
	if set.Known && !s.governed() {
		f.cite(set.At, "GOMEMLIMIT is %s, and did not prevent it", size(set.Value))
	}
	if !s.governed() && (s.fills(set.Value, 1) || s.limit.Bytes > 0 && !set.Known && !s.operated()) {
		f.Fix += " Meanwhile GOMEMLIMIT=" + s.memoryLimitToSet() + ", which is below the limit, helps if the live heap fits and only garbage does not."
	}
	rival := slices.ContainsFunc(s.split.others, func(g processGroup) bool { return g.largest.MayBeGo() })
	ours := len(s.split.others) == 0 || reaches(s.split.ours.held, threshold.Full, s.split.ours.held+s.split.rest) && (s.split.named || !rival)
	f.doubtIf(s.end.outcome != killed, stepEnding)
	f.doubtIf(!ours, stepProcesses)
	// With the runtime's own figures at hand, a cause may be there that they could not make sure of.
	f.doubtIf(hinted || s.hasGoFigures(), f.next[0])
	f.guessIf(hinted && s.hasGoFigures(), f.next[0])
	return f
}

// explainOtherEnd is for an end that looks like an OOM kill and is not shown to be one.
func (s *situation) explainOtherEnd() (f *Finding) {
	for _, c := range s.facts.Containers {
		exit := Proof{"It ended with status 137, which is any SIGKILL, and is not marked OOMKilled", c.ExitCode.At}
		switch {
		case c.Eviction.Text != "":
			f = &Finding{
				Kind: OOMKill, Evidence: []Proof{{"The kubelet says: " + c.Eviction.Text, c.Eviction.At}},
				Summary: "This was no OOM kill: the kubelet evicted the pod",
				Fix:     "Free what the kubelet names, or raise the pod's request or limit for it. The memory limit played no part.",
			}
			if strings.Contains(strings.ToLower(c.Eviction.Text), "memory") {
				f.Summary += " because its node, not the container, ran short of memory"
				f.Fix = "Set the memory request to what the pod really uses, or equal to its limit: pods furthest over their request are evicted first."
			}
			f.doubtIf(true, Step{"To see what the node was short of", "kubectl describe node NODE"})
			return f
		case c.ExitCode.Value == sigkillStatus && c.FailedProbe.Text != "":
			f = &Finding{
				Kind: Healthy, Evidence: []Proof{exit, {"The kubelet says: " + c.FailedProbe.Text, c.FailedProbe.At}},
				Summary: "This was no OOM kill: the kubelet killed the container because a probe failed",
				Fix:     "Find why the probe went unanswered, or give it longer (timeoutSeconds, failureThreshold). More memory helps only if collection was running back to back.",
			}
			f.doubtIf(true, stepTrace)
			return f
		case c.ExitCode.Value == sigkillStatus && (f == nil || !c.Hearsay):
			f = &Finding{
				Kind: OOMKill, Evidence: []Proof{exit},
				Summary: "It was ended by SIGKILL, and nothing here shows that to be an OOM kill",
				Fix:     "Look for who sent the signal: a stop that timed out, a failed probe or a watchdog. If the kernel did, its log says so.",
			}
			f.guessIf(true, stepKillReport)
		}
	}
	return f
}

// explainVirtual answers a question of the virtual size. Every Go program has a large one, so unasked it is the likely
// worry only where there is little else in the evidence.
func (s *situation) explainVirtual() *Finding {
	p := s.program.Process
	for _, row := range s.facts.Processes {
		// BusyBox's top shows nothing else, and of many rows the one that stands out is the worry.
		if !p.Virtual.Known && !row.Resident.Known && row.MayBeGo() {
			p.Virtual = row.Virtual
		} else if !s.split.named && row.Resident.Known && row.MayBeGo() && row.Virtual.Value > p.Virtual.Value && row.Name != p.Name {
			p = row
		}
	}
	virtual, resident := cmp.Or(p.Virtual, s.stats.Virtual), p.Resident
	if !resident.Known || virtual.Value < evidence.GoReserves || !reaches(virtual.Value, threshold.Reserved, resident.Value) ||
		s.short || s.troubled() || s.fills(resident.Value, threshold.Full) {
		return nil
	}
	asked := slices.ContainsFunc(s.facts.Questions, func(q evidence.Question) bool {
		return q.Virtual || q.Size != s.limit.Bytes && reaches(min(q.Size, virtual.Value), threshold.Full, max(q.Size, virtual.Value))
	})
	more := len(s.facts.Collections)+len(s.facts.Heaps)+len(s.facts.Goroutines)+len(s.facts.Cgroups) > 0 || s.containerUse().Known || s.stats.NextGC.Known
	vast := virtual.Value >= 64*threshold.Block && reaches(virtual.Value, 4*threshold.Reserved, resident.Value)
	if !asked && (p.Sampled || more) {
		return nil
	}
	f := &Finding{
		Kind:     VirtualSize,
		Summary:  fmt.Sprintf("Not a problem: the %s is reserved address space, and only %s is in memory", size(virtual.Value), size(resident.Value)),
		Evidence: []Proof{{"The virtual size is " + size(virtual.Value), virtual.At}, {"The resident size is " + size(resident.Value), resident.At}},
		Fix: "Change nothing. Go reserves addresses that it never touches, and no container's limit counts them. " +
			"Watch RES, VmRSS or process_resident_memory_bytes instead, and set no ulimit -v.",
	}
	f.doubtIf(!asked && !vast, stepProcess)
	return f
}

// explainHealth needs a whole source, or two in part, and none that shows anything amiss. A fragment cannot show health.
func (s *situation) explainHealth(hinted bool) *Finding {
	f := &Finding{Kind: Healthy, Summary: "Nothing is wrong in this evidence", Fix: "Change nothing."}
	whole, outside := s.vouch(f)
	switch {
	case s.end.outcome == finished && (s.amiss() || s.short):
		f.Summary, f.Fix = f.Summary+": the job finished", "Change nothing. If its memory grows with its input, a larger one may not fit."
		if s.short {
			f.Fix = "It came close to the limit, so a little more work may not fit. For a margin, raise the limit to " + limitFor(max(s.use, s.limit.Bytes)) + "."
		}
		f.doubtIf(true, s.stepLevelsOff())
		return f
	case s.end.outcome != finished && (hinted || s.end.outcome == brokenOff && s.run.End == nil || s.short || s.troubled() || s.amiss() || !whole && len(f.Evidence) < 2):
		return nil
	}
	if s.crowds.waiting > 0 && s.governed() {
		f.Summary += ": work waited for memory, and the governor paced it"
		f.Fix = "Change nothing, unless the waits are too long: then raise the limit, or make each piece of work hold less."
	}
	var gaps []string
	open := func(gap bool, what string, step Step) {
		if f.doubtIf(gap, step); gap {
			gaps = append(gaps, what)
		}
	}
	open(s.end.outcome == failed, "why it failed", Step{"To see why it failed, add its standard error", "headroom doctor DIR LOG"})
	open(!(s.heap.course.holds() && s.heap.course.sure), "growth over time", s.stepGrows())
	open(!outside, "memory outside Go", stepProcess)
	open(s.limit.Bytes == 0, "whether it fits a limit", stepLimit)
	open(s.end.outcome != running && (s.end.proof.Text == "" || s.end.unclear()), "how it ended", stepEnding)
	open(slices.ContainsFunc(s.facts.Sources, func(source evidence.Source) bool { return source.Problem != "" }), "what was skipped", stepProcess)
	f.Fix += " This evidence does not cover " + cmp.Or(strings.Join(gaps, ", nor "), "other times and loads") + "."
	return f
}

// amiss reports whether anything grows, is tight or costs much, though it came to no finding.
func (s *situation) amiss() bool {
	x, p := s.crowds, s.program
	// Residence rises until the heap has reached its goal once, and has the binary's pages unless they are told apart.
	creeps := p.course.edgesUp() && !(s.heap.course.holds() && s.heap.course.sure && !p.course.rises()) && p.Resident.Value > s.footprint.held+threshold.Noise && !x.inPool && s.pooled() == 0 &&
		(p.course.rises() || p.Anonymous.Known || p.Resident.Value > s.footprint.held+threshold.Large)
	return len(s.facts.Fatals) > 0 || s.heap.course.rises() || x.count.rises() && !s.governed() || creeps ||
		x.count.readings == 1 && x.dumps == nil && x.total > threshold.Horde/2 || s.limit.Bytes == 0 && !s.heap.course.holds() && s.footprint.held > 8*threshold.Block && s.footprint.counted ||
		len(s.pace.busy) > 0 && !s.governed() || !s.exact && s.fills(max(s.use, s.footprint.held*int64(count(s.stats.Sys.Known))), threshold.Tight) || !s.hasGoFigures() && s.fills(s.use, threshold.Full) ||
		float64(s.group.FullStall.Value)/10_000 >= threshold.Stall/5 ||
		slices.ContainsFunc(s.facts.Hosts, func(h evidence.Host) bool {
			return h.Available.Known && reaches(h.Total.Value-h.Available.Value, threshold.Tight, h.Total.Value)
		})
}

// vouch cites what speaks for health. It reports whether any of that is a whole source, and whether any sees beyond Go.
func (s *situation) vouch(f *Finding) (whole, outside bool) {
	if c := s.heap.course; c.holds() || c.readings > 0 && (s.stats.Sys.Known || s.exact) {
		whole, f.Evidence = true, append(f.Evidence, c.tell("The live heap", size))
	} else if s.live.Known && !s.sites.last.Listing {
		f.cite(s.live.At, "The heap has %s in use", size(s.live.Value))
	}
	if x := s.crowds; x.whole && x.total < 2*threshold.Horde {
		whole = true
		f.cite(x.dump.At, "There are %d goroutines, with no leak or pile-up among them", x.dump.Total)
	}
	if p := s.program; p.own && (p.Resident.Value < s.footprint.held+threshold.Large || s.limit.Bytes > 0 && !s.fills(p.Resident.Value, threshold.Full) || s.exact) &&
		(s.run == nil || s.run.PID != 0 || !s.run.Outside || s.moment.Resident > 0) { // a URL shows only Go's part
		whole, outside = whole || p.Sampled || s.limit.Bytes > 0, true
		f.cite(p.Resident.At, "%s is resident", size(p.Resident.Value))
	}
	use, limit := s.containerUse(), s.limit.Bytes
	if s.group.known && !s.group.onHost {
		use = evidence.Known(s.use, s.group.At)
	}
	for _, h := range s.facts.Hosts {
		if h.Available.Known && s.limit.Kind == evidence.HostLimit {
			use, limit = evidence.Known(h.Total.Value-h.Available.Value, h.Available.At), h.Total.Value
		}
	}
	if use.Known && limit > 0 && !reaches(use.Value, threshold.Tight, limit) {
		whole, outside = true, true
		f.cite(use.At, "%s is in use, of %s", size(use.Value), size(limit))
	}
	if s.end.proof.Text != "" && !s.end.unclear() {
		f.Evidence = append(f.Evidence, s.end.proof)
	}
	return whole, outside
}

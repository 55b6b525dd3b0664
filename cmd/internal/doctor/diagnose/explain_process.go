package diagnose

import (
	"cmp"
	"fmt"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

// explainNative is for memory from cgo or mmap, which the Go runtime does not see.
func (s *situation) explainNative() *Finding {
	n, p, x := s.native, s.program, s.crowds
	// A bufpool's large buffers are outside Go by design, and within a budget unless they are never released.
	pooled := x.inPool || reaches(s.pooled(), threshold.Most, n.low)
	if pooled && !s.short && !s.fills(n.low, 2*threshold.Full) {
		return nil
	}
	if !n.course.rises() && !s.short && s.exact && !s.fills(s.use, threshold.Most) {
		return nil // a steady library, with room to spare
	}
	f := &Finding{
		Kind: OffHeap, Fix: s.fixNative(pooled), next: []Step{stepProcess},
		Summary:  fmt.Sprintf("About %s is held outside Go, by C code or mmap, where no heap profile shows it", size(n.low)),
		Evidence: []Proof{proof(n.at, "The process has %s resident", size(max(p.anonymous().Value, n.low))), s.footprint.proof},
	}
	if n.course.rises() && s.exact {
		f.Evidence = append(f.Evidence, n.course.tell("Memory outside Go", size))
	} else if n.course.rises() {
		f.Evidence[0] = n.course.tell("Resident memory", size)
	}
	if reaches(p.CHeap.Value, threshold.Part, n.low) {
		f.cite(p.CHeap.At, "malloc's heaps hold %s", size(p.CHeap.Value))
	}
	if p.Threads.Value >= int64(threshold.Throng) {
		f.cite(p.Threads.At, "It has %d threads, each with a stack outside Go", p.Threads.Value)
		f.Fix += " Bound the cgo and system calls in flight, since each takes a thread."
	}
	f.guessIf(n.inferred && n.share < threshold.Most || !p.own && p.Table.Line > 0, stepProcess)
	return f
}

// explainRetained is for memory that Go has released, and that is resident all the same.
func (s *situation) explainRetained() *Finding {
	r, resident, huge := s.retained, s.program.anonymous(), cmp.Or(s.program.HugePages, s.group.HugePages)
	f := &Finding{
		Kind:     HugePages,
		Summary:  fmt.Sprintf("Transparent huge pages keep about %s resident that Go is not using", size(r.low)),
		Evidence: []Proof{proof(huge.At, "%s of the %s resident is in huge pages", size(huge.Value), size(resident.Value)), s.footprint.proof},
		Fix: "Set GODEBUG=disablethp=1 (Go 1.21.6 or later), or on the host write 0 to " +
			"/sys/kernel/mm/transparent_hugepage/khugepaged/max_ptes_none. This is not a leak, and GOMEMLIMIT will not help.",
	}
	if !huge.Known {
		f.Summary = fmt.Sprintf("About %s that Go no longer uses is still resident, perhaps in huge pages", size(r.low))
		f.Evidence[0] = proof(resident.At, "%s is resident", size(resident.Value))
		f.Fix += " Before Go 1.16 lazy freeing looks the same: set GODEBUG=madvdontneed=1."
		f.guessIf(!s.stats.Sys.Known, stepProcess)
	}
	return f
}

// explainOthers is for memory held by a process that is not the Go program.
func (s *situation) explainOthers() *Finding {
	f := &Finding{Kind: OtherProcess, next: []Step{stepProcesses}, Fix: "Bound the programs that it starts: give each a memory limit or a container of its own, or smaller inputs."}
	switch split, o := s.split, s.others; {
	case s.end.spared && o.inferred:
		f.Summary = "Another process under the same limit filled it and was killed, too quickly to be measured"
		f.cite(o.at, "The Go program, which lived on, held %s of %s", size(s.use-s.moment.Others), size(s.limit.Bytes))
	case o.suspect:
		c := s.sidecar()
		f.Summary, f.next = fmt.Sprintf("The container that ran out of memory is %s, not the Go program's", c.Name), nil
		f.Fix = fmt.Sprintf("Raise the limit of %s, or find what it holds. Nothing set in the Go program will help.", c.Name)
	case o.inferred || len(split.others) == 0:
		f.Summary = fmt.Sprintf("Some other process in the cgroup holds about %s", size(o.low))
		f.Evidence = append(s.group.proofs(), proof(o.at, "The Go process holds %s", size(s.program.anonymous().Value)))
	case s.run != nil && o.share < threshold.Lead && len(s.run.Processes) == 0:
		return nil // too brief to have been named, as a walk of the heap is
	default:
		s.nameOthers(f)
	}
	return f
}

func (s *situation) nameOthers(f *Finding) {
	split := s.split
	chief, ours := split.others[0], split.ours
	name := chief.largest.Name
	if chief.count > 1 {
		name = fmt.Sprintf("%d %s processes", chief.count, name)
	}
	f.Summary = fmt.Sprintf("The memory is held by %s, not by the Go program", name)
	f.cite(chief.largest.At, "%s is resident in %s", size(chief.held), name)
	if others := split.rest - chief.held; reaches(others, threshold.Part/2, split.rest) && len(split.others) > 1 {
		f.cite(split.others[1].largest.At, "%s more is in further processes", size(others))
	}
	if ours.count > 0 {
		which := "the Go program"
		if !split.named {
			which = "taken to be the Go program"
		}
		f.cite(ours.largest.At, "%s, %s, holds %s", ours.largest.Name, which, size(ours.held))
	}
	if s.limit.Bytes > 0 {
		f.cite(s.limit.At, "They share %s", size(s.limit.Bytes))
	}
	f.Fix = fmt.Sprintf("Bound %s: give it a memory limit or a container of its own, or smaller inputs.", chief.largest.Name)
	if each := chief.held / int64(chief.count); chief.count > 1 && s.limit.Bytes > 0 && each > 0 {
		f.Fix = fmt.Sprintf("Run at most %d of %s at once: they take about %s each.",
			max((scaled(s.limit.Bytes, threshold.Full)-ours.held)/max(each, chief.largest.Resident.Value), 1), chief.largest.Name, size(each))
	}
	f.Fix += fmt.Sprintf(" To keep it as it is takes at least %s in all. GOMEMLIMIT will not help.", limitFor(split.rest+ours.held))
	certain := split.named || evidence.IsForeign(chief.largest.Name) || ours.count > 0 && !chief.largest.MayBeGo()
	f.doubtIf(!certain || ours.count == 0 || chief.held < ours.held || !s.end.killed() && s.limit.Bytes == 0, stepProcesses)
	f.guessIf(!certain && chief.held < ours.held, stepProcesses)
}

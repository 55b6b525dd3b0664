package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/calls"
	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

// explainFatal is for the runtime's last word. A cgroup's limit kills, and never makes mmap fail, so either the
// request was too large or something else refused it.
func (s *situation) explainFatal() *Finding {
	if len(s.facts.Fatals) == 0 {
		return nil
	}
	fatal := s.facts.Fatals[len(s.facts.Fatals)-1]
	var limit evidence.Limit
	for _, l := range s.facts.Limits {
		if l.Kind == evidence.AddressLimit {
			limit = l
		}
	}
	f := &Finding{Evidence: []Proof{{"The runtime stopped with: " + fatal.Message, fatal.At}}}
	asked, inUse := fatal.Asked.Value, fatal.InUse.Value
	if fatal.Asked.Known {
		f.cite(fatal.Asked.At, "It asked for %s at once", size(asked))
	}
	if fatal.InUse.Known {
		f.cite(fatal.InUse.At, "%s was in use", size(inUse))
	}
	tooLarge := asked >= 2*threshold.Block && reaches(asked, threshold.Part, inUse)
	if fatal.Narrow || limit.Bytes > 0 {
		tooLarge = asked >= 8*threshold.Block || tooLarge && asked > inUse && reaches(asked, threshold.Most, limit.Bytes)
	}
	// What reads an input whole would have asked for more.
	reading := asked >= threshold.Block && calls.FixFor(fatal.Stack).Whole && !calls.BuiltByUser(fatal.Stack)
	switch {
	case fatal.Thread && limit.Bytes == 0: // with ulimit -v, the thread's stack is the likelier lack
		s.outOfThreads(f)
	case fatal.Absurd || !fatal.Thread && (tooLarge || reading):
		s.requestTooLarge(f, fatal)
		// A slice that is appended to for ever also ends in one large request.
		f.doubtIf(fatal.Absurd || inUse > asked && !reading, s.stepGrows())
	default:
		s.mappingRefused(f, fatal, limit)
		f.doubtIf(asked >= threshold.Block || s.heap.course.lasting(), s.stepGrows())
	}
	return f
}

func (s *situation) requestTooLarge(f *Finding, fatal evidence.Fatal) {
	f.Kind, f.Fix = LargeAllocation, s.fixBlock(fatal.Stack)
	in := ""
	if at := calls.AtFault(slices.Concat(fatal.Stack, fatal.RuntimeStack)); at != nil && !calls.IsStandard(*at) {
		f.blame(at)
		f.AllocatedAt, in = at, ", in "+calls.Name(at)
	}
	switch {
	case fatal.Message == "stack overflow":
		f.Summary, f.Fix, f.AllocatedAt = "One goroutine's stack outgrew its maximum"+in, "End the recursion, or bound its depth if that comes from input.", nil
	case fatal.Absurd:
		f.Summary = "A length was asked for that is negative, or more than any machine has" + in
	default:
		f.Summary = fmt.Sprintf("One allocation of %s was more than the system would give%s", size(fatal.Asked.Value), in)
	}
}

func (s *situation) outOfThreads(f *Finding) {
	f.Kind, f.Summary = GoroutinePileup, "It ran out of threads, not of memory: each goroutine that blocks in a system call or in C takes one"
	f.Fix = "Bound how many such calls run at once, or raise the limit on processes (pids.max, ulimit -u, TasksMax). GOMEMLIMIT will not help."
	f.next = []Step{{"To see which limit it met", "ulimit -u -v; cat /sys/fs/cgroup/pids.max /sys/fs/cgroup/pids/pids.max"}}
	i := slices.IndexFunc(s.crowds.all, func(c crowd) bool { return c.State == "syscall" && c.Count >= threshold.Crowd/2 })
	if f.guessIf(i < 0, f.next[0]); i >= 0 {
		c := s.crowds.all[i]
		f.blame(c.frame)
		f.cite(c.At, "%d goroutines are in a system call in %s", c.Count, calls.Name(c.frame))
	}
}

func (s *situation) mappingRefused(f *Finding, fatal evidence.Fatal, limit evidence.Limit) {
	const wider = "build it for 64 bits (GOARCH=amd64 or arm64)"
	check := Step{"To see what refused it, in the shell or unit that starts the program",
		"ulimit -v; cat /proc/sys/vm/overcommit_memory /proc/sys/vm/max_map_count; grep Commit /proc/meminfo"}
	f.Kind, f.Fix = AddressSpace, "Lift the limit on address space (ulimit -v unlimited, LimitAS=infinity, or the scheduler's vmem) "+
		"and bound real memory with a cgroup. Go reserves over 1 GiB that it never touches."
	// Far above the limit, strict overcommit is plainly not in force.
	spent := slices.IndexFunc(s.facts.Hosts, func(h evidence.Host) bool {
		return h.CommitLimit.Value > 0 && reaches(h.Committed.Value+fatal.Asked.Value+fatal.InUse.Value, threshold.Full, h.CommitLimit.Value) &&
			reaches(h.CommitLimit.Value, threshold.Tight, h.Committed.Value)
	})
	switch {
	case limit.Bytes > 0:
		f.Summary = fmt.Sprintf("A limit of %s on address space (ulimit -v) refused the runtime a mapping", size(limit.Bytes))
		f.cite(limit.At, "Address space is limited to %s", size(limit.Bytes))
	case strings.Contains(fatal.Message, "reserve") || calls.In(fatal.RuntimeStack, "runtime.schedinit") || calls.In(fatal.RuntimeStack, "runtime.mallocinit"):
		f.Summary, f.next = "The runtime could not reserve its address space, and stopped before main; that is nearly always ulimit -v", []Step{check}
	case fatal.Narrow:
		f.Summary, f.Fix = "This is a 32-bit program, and it ran out of addresses, however much memory the machine has", "Keep less alive, or "+wider+"."
	case spent >= 0:
		h := s.facts.Hosts[spent]
		f.Summary, f.Fix = "The kernel refused to commit more memory, under strict overcommit", "Set vm.overcommit_memory=0, or raise vm.overcommit_ratio or the swap."
		f.cite(h.Committed.At, "%s is committed, of %s allowed", size(h.Committed.Value), size(h.CommitLimit.Value))
	case fatal.Errno != 0:
		f.Summary, f.Fix = "Windows refused to commit more memory: the paging file, or a job's limit, is used up", "Enlarge the paging file or the job's limit."
		f.doubtIf(true, s.stepGrows())
	default:
		f.Summary = "The system refused the runtime a mapping, as ulimit -v and strict overcommit do, and a container's limit does not"
		f.Fix += " If there is none, set vm.overcommit_memory=0."
		// A 32-bit process has between 2 and 4 GiB of addresses, and some are taken.
		if inUse := fatal.InUse.Value; bytesize.GiB <= inUse && inUse < 4*bytesize.GiB {
			f.Fix = "If it is a 32-bit program, it is out of addresses: " + wider + ". Otherwise: " + f.Fix
		}
		f.doubtIf(true, check)
	}
}

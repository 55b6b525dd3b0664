package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

// AddressSpace is a mapping refused by ulimit -v, by 32-bit addresses or by the rules of overcommit.
const AddressSpace Kind = "address_space"

// findAddressSpace rests on this: a cgroup's limit kills, and never makes mmap fail. So when the runtime is refused
// a modest request, something else refused it.
func findAddressSpace(facts *evidence.Facts) []Finding {
	if len(facts.Fatals) == 0 {
		return nil
	}
	fatal := facts.Fatals[len(facts.Fatals)-1]
	var limit evidence.Limit
	for _, l := range facts.Limits {
		if l.Kind == evidence.AddressLimit {
			limit = l
		}
	}
	if fatal.Absurd || addressRequestAtFault(fatal, limit.Bytes) || fatal.Thread && limit.Bytes == 0 {
		return nil
	}
	f := Finding{Kind: AddressSpace, Confidence: High, Share: 0.7, Evidence: []Proof{{"The runtime stopped with: " + fatal.Message, fatal.At}}}
	if fatal.Asked.Known {
		text := "It asked for only " + bytesize.Format(fatal.Asked.Value)
		if fatal.InUse.Known {
			text += ", with " + bytesize.Format(fatal.InUse.Value) + " in use"
		}
		f.Evidence = append(f.Evidence, Proof{text, fatal.Asked.At})
	}
	const lift = "Lift the limit on address space (ulimit -v unlimited, LimitAS=infinity, or the scheduler's vmem) " +
		"and bound real memory with a cgroup and GOMEMLIMIT. Go reserves over 1 GiB that it never touches."
	check := Step{"To see what refused it, in the shell or unit that starts the program",
		"ulimit -v; cat /proc/sys/vm/overcommit_memory /proc/sys/vm/max_map_count; grep Commit /proc/meminfo"}
	commit, committed := addressCommitSpent(facts, fatal)
	switch {
	case limit.Bytes > 0:
		f.Summary = fmt.Sprintf("A limit of %s on address space (ulimit -v) refused the runtime a mapping", bytesize.Format(limit.Bytes))
		f.Evidence = append(f.Evidence, Proof{"Address space is limited to " + bytesize.Format(limit.Bytes), limit.At})
		f.Fix = lift
	case addressAtStart(fatal):
		f.Summary = "The runtime could not reserve its address space, and stopped before main; that is nearly always ulimit -v"
		f.Fix, f.Next = lift, []Step{check}
	case fatal.Narrow:
		f.Summary = "This is a 32-bit program, and it ran out of addresses, however much memory the machine has"
		f.Fix = "Build it for 64 bits (GOARCH=amd64 or arm64). If it must stay 32-bit, set GOMEMLIMIT=1500MiB and keep less alive."
	case committed:
		f.Summary = "The kernel refused to commit more memory, under strict overcommit"
		f.Evidence = append(f.Evidence, commit)
		f.Fix = "Set vm.overcommit_memory=0, or raise vm.overcommit_ratio or the swap."
	case fatal.Errno != 0:
		f.Confidence, f.Summary = Medium, "Windows refused to commit more memory: the paging file, or a job's limit, is used up"
		f.Fix = "Enlarge the paging file or the job's limit, and set GOMEMLIMIT below it."
	default:
		f.Confidence, f.Share = Medium, 0.4
		f.Summary = "The system refused the runtime a modest mapping, as ulimit -v and strict overcommit do, and a container's limit does not"
		f.Fix, f.Next = lift+" If there is none, set vm.overcommit_memory=0.", []Step{check}
	}
	if fatal.Asked.Value >= 128*bytesize.MiB {
		f.Confidence = Medium // the request is a suspect too
	}
	// A heap that grows without end would meet any limit.
	if trend, ok := liveTrend(facts); ok && trend.Grows && trend.Sure {
		f.Confidence, f.Evidence = Medium, append(f.Evidence, trend.Proof)
	} else if fatal.InUse.Known && fatal.InUse.Value < 512*bytesize.MiB {
		f.Explains = []Kind{HeapGrowth} // no machine is that small, and every heap grows at the start
	}
	return []Finding{f}
}

// addressRequestAtFault reports whether the one request is too large, whatever refused it.
func addressRequestAtFault(fatal evidence.Fatal, limit int64) bool {
	asked := fatal.Asked.Value
	if asked >= 128*bytesize.MiB && frameAny(fatal.Stack, "io.ReadAll", "os.ReadFile", "bytes.(*Buffer).ReadFrom") {
		return true // it was reading something whole, and would have asked for more
	}
	if fatal.Narrow || limit > 0 {
		return asked >= bytesize.GiB || asked >= 256*bytesize.MiB && asked > fatal.InUse.Value && (fatal.Narrow || asked > limit/2)
	}
	return asked >= 256*bytesize.MiB && asked >= fatal.InUse.Value/4
}

func addressAtStart(fatal evidence.Fatal) bool {
	return strings.Contains(fatal.Message, "reserve") || slices.ContainsFunc(fatal.RuntimeStack, func(f evidence.Frame) bool {
		return f.Function == "runtime.schedinit" || f.Function == "runtime.mallocinit"
	})
}

func addressCommitSpent(facts *evidence.Facts, fatal evidence.Fatal) (Proof, bool) {
	for _, h := range facts.Hosts {
		// Far above the limit, it is plainly not enforced.
		limit, used := h.CommitLimit.Value, h.Committed.Value
		if limit > 0 && used+fatal.Asked.Value+fatal.InUse.Value >= limit/10*8 && used <= limit+limit/20 {
			return Proof{fmt.Sprintf("%s is committed, of %s allowed", bytesize.Format(used), bytesize.Format(limit)), h.Committed.At}, true
		}
	}
	return Proof{}, false
}

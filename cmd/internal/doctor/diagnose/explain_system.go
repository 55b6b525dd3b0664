package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

// A kernelUse is one thing that the kernel spends memory on.
type kernelUse struct {
	name      string
	size      evidence.Figure
	why, fix  string
	next      Step
	reclaimed bool
}

func kernelUses(u usage) []kernelUse {
	slabtop := Step{"To see which of the kernel's caches it is, on the host", "sudo slabtop -o -s c | head -20"}
	return []kernelUse{{
		name: "Socket buffer memory", size: u.Sockets, why: "socket buffers, data that is queued and not yet read or sent",
		fix: "Read from connections as fast as they fill, close those that stall, and bound their number (netutil.LimitListener). " +
			"Cap each with SetReadBuffer(64 << 10) and SetWriteBuffer(64 << 10).",
		next: Step{"To see which sockets hold it (Recv-Q, Send-Q)", "ss -tunmp"},
	}, {
		name: "Reclaimable slab", size: u.SlabReclaimable, why: "its cache of file names and inodes, which it can take back, so this is not a leak",
		fix: "It is harmless, and shrinks when the memory is wanted; alert on anonymous memory (container_memory_rss) instead. " +
			"To stop it growing, look up fewer distinct or missing paths and make fewer temporary files.",
		next: slabtop, reclaimed: true,
	}, {
		name: "Unreclaimable slab", size: u.SlabUnreclaimable, why: "objects that it cannot free, such as open files, sockets and watches",
		fix:  "Find what is opened and never closed: files, connections, inotify watches, or children that are not waited for.",
		next: Step{"To count what the process has open", "ls -l /proc/PID/fd | awk '{print $NF}' | cut -d: -f1 | sort | uniq -c | sort -rn | head"},
	}, {
		name: "Page table memory", size: u.PageTables, why: "page tables",
		fix:  "Map less at a time: unmap files that are done with, read large sparse ones with ReadAt, and run fewer processes.",
		next: Step{"To see whose they are", "grep VmPTE /proc/[0-9]*/status | sort -k2 -rn | head"},
	}, {
		name: "Kernel stack memory", size: u.KernelStacks, why: "the stacks of threads",
		fix:  "Bound the goroutines that block in system calls or cgo at once, since each takes a thread.",
		next: stepProcess,
	}, {
		why: "slab, socket buffers or page tables; this evidence does not say which",
		fix: "If the program looks up many distinct or missing paths, this is a cache of their names and harmless. " +
			"If it has many connections or open files, bound and close them.",
		next: slabtop,
	}}
}

func (s *situation) explainKernel() *Finding {
	u, k := s.group, s.kernel
	uses := kernelUses(u)
	chief := uses[len(uses)-1]
	part := u.proof("Kernel memory", evidence.Known(k.low, k.at))
	for _, use := range uses {
		if use.size.Value > chief.size.Value && reaches(use.size.Value, threshold.Lead, k.low) {
			chief, part = use, u.proof(use.name, use.size)
		}
	}
	if k.inferred && u.unlisted > 0 {
		part = u.proof("What is charged but is neither anonymous memory nor files", evidence.Known(k.low, k.at))
		chief.next = Step{"To confirm it", "grep . /sys/fs/cgroup/memory/memory.kmem.usage_in_bytes /sys/fs/cgroup/memory/memory.kmem.tcp.usage_in_bytes"}
	}
	f := &Finding{
		Kind: KernelMemory, Evidence: u.proofs(part), next: []Step{chief.next},
		Summary: fmt.Sprintf("The kernel, not Go, holds %s of the %s in use: %s", size(k.low), size(u.use), chief.why),
		Fix:     chief.fix + " GOMEMLIMIT will not help: no heap profile shows this memory.",
	}
	f.doubtIf(chief.reclaimed && s.end.killed() && !u.atKill, stepKillReport)
	return f
}

func (s *situation) explainTmpfs() *Finding {
	u, t := s.group, s.tmpfs
	f := &Finding{
		Kind:    Tmpfs,
		Summary: fmt.Sprintf("Files in a tmpfs or shared memory take %s, and unlike cache they cannot be dropped", size(t.low)),
		Fix:     "Delete the files when they are done with, or write them to a disk: point TMPDIR at one, or drop `medium: Memory` from the emptyDir.",
		next:    stepsTmpfs,
	}
	if s.limit.Bytes > 0 {
		f.Fix += fmt.Sprintf(" If they must stay in memory, cap the mount (size=%dm, or sizeLimit) so that a write fails before the kernel kills.", s.limit.Bytes/4>>20)
	}
	f.Fix += " GOMEMLIMIT will not help."
	switch {
	case u.Tmpfs.Known:
		f.Evidence = u.proofs(u.proof("Memory in tmpfs files (shmem)", u.Tmpfs))
		// A shared anonymous mapping is counted as shmem too.
		if reaches(u.Mapped.Value-u.Cache.Value, threshold.Full, t.low) {
			f.cite(u.Mapped.At, "Most of it is mapped, so it may be a shared mapping rather than a file left behind")
			f.doubtIf(true, stepsTmpfs[0])
		}
	case t.suspect:
		f.Summary = "Files written to a volume in memory count against the limit, and may be what fills it"
		f.cite(t.at, "The container has a volume in memory")
		i := slices.IndexFunc(s.facts.Containers, func(c evidence.Container) bool { return strings.HasPrefix(c.Eviction.Text, "Usage of EmptyDir") })
		if f.guessIf(t.low == 0 && i < 0, stepCgroup); i >= 0 {
			f.cite(s.facts.Containers[i].Eviction.At, "The pod was evicted: %s", s.facts.Containers[i].Eviction.Text)
		}
	default:
		f.cite(t.at, "%s is in shared memory or in a volume in memory", size(t.low))
	}
	return f
}

// explainCache is for cache that the kernel can take back, which is no leak.
func (s *situation) explainCache() *Finding {
	u, c, p := s.group, s.cache, s.program
	f := &Finding{
		Kind: PageCache,
		Fix: "Nothing needs fixing: the kernel drops this cache when the memory is wanted, and GOMEMLIMIT has no effect on it. " +
			"Alert on anonymous memory (container_memory_rss) rather than on usage or the working set.",
	}
	switch {
	case c.suspect:
		f.Summary = "This is not a leak: most of the resident memory is mapped files, which the kernel can take back"
		f.cite(c.at, "%s of the %s resident is pages of files, and %s is anonymous", size(c.low), size(p.Resident.Value), size(p.Anonymous.Value))
	case !u.known:
		f.Summary = size(c.low) + " of the container's use is not in the process: most likely file cache, though tmpfs and kernel memory look the same from here"
		f.Evidence = []Proof{proof(c.at, "The container uses %s", size(s.containerUse().Value)), proof(p.Resident.At, "The process has %s resident", size(p.Resident.Value))}
		f.Fix = "Do not look for a leak in the Go heap. If memory.stat shows this under file and not under shmem, nothing needs fixing."
	default:
		f.Summary = fmt.Sprintf("This is not a leak: %s of the %s in use is file cache that the kernel can take back", size(c.low), size(u.use))
		if f.Evidence = u.proofs(u.proof("File cache, without tmpfs,", u.Cache)); reaches(u.ActiveFile.Value, threshold.Most, c.low) {
			f.Evidence = append(f.Evidence, u.proof("Recently read cache, which Kubernetes and docker stats count as use,", u.ActiveFile))
		}
		if u.Kills.Known && u.Kills.Value == 0 {
			f.cite(u.Kills.At, "Nothing in the cgroup has been OOM-killed")
		}
		f.guessIf(c.low < u.Anonymous.Value, stepCgroup)
	}
	if unwritten := u.Dirty.Value + u.Writeback.Value; reaches(unwritten, threshold.Most, c.low) && (s.end.killed() || s.fills(u.use, threshold.Tight)) {
		f.Summary = fmt.Sprintf("Files are written faster than the disk takes them: %s of cache waits to be written", size(unwritten))
		f.cite(u.Dirty.At, "%s of it is dirty or being written, and cannot be dropped until that is done", size(unwritten))
		f.Fix = "Call File.Sync after every 16 MiB or so that is written, so that the writer waits for the disk. GOMEMLIMIT has no effect on this."
		return f
	}
	// Clean cache never causes a kill, so such a reading is of some other moment.
	if s.end.killed() {
		f.Fix = "This cache is harmless and did not cause the kill. Take the reading again shortly before one."
	}
	f.doubtIf(s.end.killed(), stepKillReport)
	f.guessIf(s.end.killed() && s.end.outcome != said, stepKillReport)
	// There may be a leak beside it. Every machine has cache, and with Go's figures the question is about the program.
	f.guessIf(p.course.edgesUp() && p.Sampled || u.onHost && !c.suspect && s.hasGoFigures(), s.stepGrows())
	return f
}

func (s *situation) hasGoFigures() bool {
	return s.live.Known || s.stats.Sys.Known || len(s.facts.Heaps)+len(s.facts.Goroutines)+len(s.facts.Fatals) > 0
}

package diagnose

import (
	"cmp"
	"fmt"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

// KernelMemory is slab, socket buffers or page tables.
const KernelMemory Kind = "kernel_memory"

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
		next: collectGoroutines,
	}, {
		why: "slab, socket buffers or page tables; this evidence does not say which",
		fix: "If the program looks up many distinct or missing paths, this is a cache of their names and harmless. " +
			"If it has many connections or open files, bound and close them.",
		next: slabtop,
	}}
}

func kernelMemory(facts *evidence.Facts) []Finding {
	u, ok := usageOf(facts)
	if !ok {
		return nil
	}
	size := u.Kernel.Value + u.Sockets.Value
	// Only cgroup v1 leaves kernel memory out of memory.stat, and it then shows as a gap.
	inferred := !u.Kernel.Known && !u.onHost && u.unlisted > size
	if inferred {
		size += u.unlisted
	}
	confidence, ok := u.confidence(size)
	if !ok {
		return nil
	}
	uses := kernelUses(u)
	chief := uses[len(uses)-1]
	for _, use := range uses {
		if use.size.Value > max(chief.size.Value, size/3) {
			chief = use
		}
	}
	part := u.proof("Kernel memory", evidence.Figure{Value: size, At: cmp.Or(u.Kernel.At, u.Sockets.At)})
	switch {
	case chief.size.Known:
		part = u.proof(chief.name, chief.size)
	case inferred:
		part = u.proof("What is charged but is neither anonymous memory nor files", evidence.Figure{Value: size, At: u.Current.At})
		confidence = min(confidence, Medium)
		chief.next = Step{"To confirm it", "grep . /sys/fs/cgroup/memory/memory.kmem.usage_in_bytes /sys/fs/cgroup/memory/memory.kmem.tcp.usage_in_bytes"}
	}
	f := Finding{
		Kind: KernelMemory, Confidence: confidence, Share: u.share(size), Evidence: u.proofs(part), Next: []Step{chief.next},
		Summary: fmt.Sprintf("The kernel, not Go, holds %s of the %s in use: %s", bytesize.Format(size), bytesize.Format(u.use), chief.why),
		Fix:     chief.fix + " GOMEMLIMIT will not help: no heap profile shows this memory.",
	}
	if kill, killed := wasKilled(facts); killed {
		f.Evidence = append(f.Evidence, kill)
		if chief.reclaimed && !u.atKill {
			f.Confidence = min(f.Confidence, Medium)
		}
	}
	return []Finding{f}
}

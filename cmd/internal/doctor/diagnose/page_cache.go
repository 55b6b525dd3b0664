package diagnose

import (
	"fmt"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

// PageCache is reclaimable cache, and no leak.
const PageCache Kind = "page_cache"

const pageCacheFix = "Nothing needs fixing: the kernel drops this cache when the memory is wanted, and GOMEMLIMIT has no effect on it. " +
	"Alert on anonymous memory (container_memory_rss) rather than on usage or the working set."

func pageCache(facts *evidence.Facts) []Finding {
	u, ok := usageOf(facts)
	if !ok || u.onHost {
		if found := pageCacheMapped(facts); found != nil {
			return found
		}
	}
	if !ok {
		return pageCacheByDifference(facts)
	}
	confidence, ok := u.confidence(u.Cache.Value)
	if !ok || u.onHost && u.fullness() < 0.7 {
		return nil
	}
	f := Finding{
		Kind: PageCache, Confidence: confidence, Share: u.share(u.Cache.Value), Fix: pageCacheFix,
		Summary:  fmt.Sprintf("This is not a leak: %s of the %s in use is file cache that the kernel can take back", bytesize.Format(u.Cache.Value), bytesize.Format(u.use)),
		Evidence: u.proofs(u.proof("File cache, without tmpfs,", u.Cache)),
	}
	if u.ActiveFile.Value > u.Cache.Value/2 {
		f.Evidence = append(f.Evidence, u.proof("Recently read cache, which Kubernetes and docker stats count as use,", u.ActiveFile))
	}
	if u.Kills.Known && u.Kills.Value == 0 {
		f.Evidence = append(f.Evidence, Proof{"Nothing in the cgroup has been OOM-killed", u.Kills.At})
	}
	kill, killed := wasKilled(facts)
	_, grows := residentGrowth(facts)
	unwritten := u.Dirty.Value + u.Writeback.Value
	switch {
	case unwritten > u.Cache.Value/2 && (killed || u.fullness() > 0.9):
		f.Summary = fmt.Sprintf("Files are written faster than the disk takes them: %s of cache waits to be written", bytesize.Format(unwritten))
		f.Evidence = append(f.Evidence, Proof{bytesize.Format(unwritten) + " of it is dirty or being written, and cannot be dropped until that is done", u.Dirty.At})
		f.Fix = "Call File.Sync after every 16 MiB or so that is written, so that the writer waits for the disk. GOMEMLIMIT has no effect on this."
	case killed:
		// Clean cache never causes a kill, so this reading is of some other moment.
		if f.Confidence = min(f.Confidence, Medium); !killIsHearsay(facts) {
			f.Confidence = Low
		}
		f.Evidence = append(f.Evidence, kill)
		f.Fix = "This cache is harmless and did not cause the kill. Take the reading again shortly before one."
	case grows && processWasSampled(facts):
		f.Confidence = Low // the cache is harmless, but there may be a leak beside it
	case u.onHost && len(facts.Heaps)+len(facts.Collections)+len(facts.Goroutines)+len(facts.Fatals) > 0:
		f.Confidence = Low // every machine has cache, and the question is evidently about the program
	}
	if thrash := cacheThrash(facts); len(thrash) > 0 && thrash[0].Confidence > Low {
		return nil
	}
	return []Finding{f}
}

// pageCacheMapped finds a process whose resident memory is mostly the files that it has mapped.
func pageCacheMapped(facts *evidence.Facts) []Finding {
	p, _ := usageOfProgram(facts)
	if _, killed := wasKilled(facts); killed || p.File.Value < 48*bytesize.MiB || p.File.Value < p.Resident.Value*6/10 {
		return nil
	}
	return []Finding{{
		Kind: PageCache, Confidence: Medium, Share: min(float64(p.File.Value)/float64(max(p.Resident.Value, 1)), 1), Fix: pageCacheFix,
		Summary: "This is not a leak: most of the resident memory is mapped files, which the kernel can take back",
		Evidence: []Proof{{fmt.Sprintf("%s of the %s resident is pages of files, and %s is anonymous",
			bytesize.Format(p.File.Value), bytesize.Format(p.Resident.Value), bytesize.Format(p.Anonymous.Value)), p.File.At}},
		Next: []Step{collectRefaults},
	}}
}

// pageCacheByDifference guesses at what a container holds beyond its process. Cache is the commonest answer.
func pageCacheByDifference(facts *evidence.Facts) []Finding {
	use := usageOfContainer(facts)
	p, ok := usageOfProgram(facts)
	rest := use.Value - p.Resident.Value - processSplitOf(facts).rest
	if _, killed := wasKilled(facts); !ok || killed || rest < 64*bytesize.MiB || rest < use.Value*6/10 {
		return nil
	}
	return []Finding{{
		Kind: PageCache, Confidence: Medium, Share: float64(rest) / float64(use.Value) / 2,
		Summary: fmt.Sprintf("%s of the container's use is not in the process: most likely file cache, though tmpfs and kernel memory look the same from here", bytesize.Format(rest)),
		Evidence: []Proof{
			{"The container uses " + bytesize.Format(use.Value), use.At},
			{"The process has " + bytesize.Format(p.Resident.Value) + " resident", p.Resident.At},
		},
		Fix:  "Do not look for a leak in the Go heap. If memory.stat shows this under file and not under shmem, nothing needs fixing.",
		Next: []Step{collectCgroup},
	}}
}

package diagnose

import (
	"fmt"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

// Tmpfs is files that live in memory.
const Tmpfs Kind = "tmpfs"

var tmpfsSteps = []Step{{"To see which mount holds the files", "df -h -t tmpfs"}, {"To find files that are deleted but still open", "ls -l /proc/PID/fd | grep -E 'deleted|memfd'"}}

func tmpfsFix(limit int64) string {
	fix := "Delete the files when they are done with, or write them to a disk: point TMPDIR at one, or drop `medium: Memory` from the emptyDir."
	if limit > 0 {
		fix += fmt.Sprintf(" If they must stay in memory, cap the mount (size=%dm, or sizeLimit) so that a write fails before the kernel kills.", limit/4/bytesize.MiB)
	}
	return fix + " GOMEMLIMIT will not help."
}

func tmpfs(facts *evidence.Facts) []Finding {
	u, ok := usageOf(facts)
	if !ok || !u.Tmpfs.Known {
		return tmpfsSuspected(facts)
	}
	confidence, ok := u.confidence(u.Tmpfs.Value)
	if !ok {
		return nil
	}
	f := Finding{
		Kind: Tmpfs, Confidence: confidence, Share: u.share(u.Tmpfs.Value), Fix: tmpfsFix(u.limit), Next: tmpfsSteps,
		Summary: fmt.Sprintf("Files in a tmpfs or shared memory take %s of the %s in use, and unlike cache they cannot be dropped",
			bytesize.Format(u.Tmpfs.Value), bytesize.Format(u.use)),
		Evidence: u.proofs(u.proof("Memory in tmpfs files (shmem)", u.Tmpfs)),
	}
	if u.Mapped.Value > u.Tmpfs.Value*8/10 && u.Cache.Value < u.Mapped.Value/2 {
		// A shared anonymous mapping is counted as shmem too.
		f.Confidence = min(f.Confidence, Medium)
		f.Evidence = append(f.Evidence, Proof{"Most of it is mapped, so it may be a shared mapping rather than a file left behind", u.Mapped.At})
	}
	if kill, killed := wasKilled(facts); killed {
		f.Evidence = append(f.Evidence, kill)
	}
	if f.Confidence == High {
		f.Explains = []Kind{"gc_headroom", "gc_thrash"}
	}
	return []Finding{f}
}

// tmpfsSuspected does without the kernel's figure, going by a volume in memory and what the process lacks.
func tmpfsSuspected(facts *evidence.Facts) []Finding {
	limit, _ := memoryLimit(facts)
	p, measured := usageOfProgram(facts)
	if kill, ok := killInQuestion(facts); ok && kill.Victim.Shared.Value > p.Shared.Value {
		p = kill.Victim
	}
	f := Finding{Kind: Tmpfs, Confidence: Medium, Share: 0.6, Fix: tmpfsFix(limit.Bytes), Next: append([]Step{collectCgroup}, tmpfsSteps...)}
	if p.Shared.Value >= 48*bytesize.MiB && p.Shared.Value > p.Resident.Value*6/10 {
		f.Summary = "Most of the resident memory is shared memory or mapped tmpfs files, which cannot be dropped"
		f.Evidence = []Proof{{fmt.Sprintf("%s of the %s resident is shmem", bytesize.Format(p.Shared.Value), bytesize.Format(p.Resident.Value)), p.Shared.At}}
		return []Finding{f}
	}
	kill, killed := wasKilled(facts)
	for _, c := range facts.Containers {
		if used := c.VolumeUse; used.Value >= max(64*bytesize.MiB, limit.Bytes/5*2, p.Resident.Value) {
			f.Summary = fmt.Sprintf("Files in %s take %s of memory, and unlike cache they cannot be dropped", c.MemoryVolume.Text, bytesize.Format(used.Value))
			f.Evidence, f.Explains = []Proof{{bytesize.Format(used.Value) + " of it is used", used.At}}, []Kind{GCHeadroom, PageCache}
			if limit.Bytes > 0 && used.Value >= limit.Bytes/10*6 && used.Value <= limit.Bytes {
				f.Confidence, f.Evidence = High, append(f.Evidence, Proof{"The limit is " + bytesize.Format(limit.Bytes), limit.At})
			}
			return []Finding{f}
		}
	}
	for _, c := range facts.Containers {
		if c.MemoryVolume.Text == "" || c.VolumeUse.Known {
			continue
		}
		f.Summary = "Files written to a volume in memory count against the limit, and may be what fills it"
		f.Evidence = []Proof{{"The container has " + c.MemoryVolume.Text, c.MemoryVolume.At}}
		use := usageOfContainer(facts)
		switch {
		case strings.HasPrefix(c.Eviction.Text, "Usage of EmptyDir"):
			f.Evidence = append(f.Evidence, Proof{"The pod was evicted: " + c.Eviction.Text, c.Eviction.At})
		case measured && use.Value > 64*bytesize.MiB && p.Resident.Value < use.Value*4/10:
			f.Evidence = append(f.Evidence, Proof{fmt.Sprintf("It uses %s, of which the process holds %s", bytesize.Format(use.Value), bytesize.Format(p.Resident.Value)), use.At})
		case killed:
			f.Confidence, f.Share, f.Evidence = Low, 0, append(f.Evidence, kill)
		default:
			return nil
		}
		return []Finding{f}
	}
	return nil
}

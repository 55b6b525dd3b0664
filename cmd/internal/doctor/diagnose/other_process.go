package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

// OtherProcess is memory held by a process that is not the Go program.
const OtherProcess Kind = "other_process"

var otherProcessStep = Step{"To see who holds the memory, and who started them", "ps -eo pid,ppid,vsz,rss,comm --sort=-rss | head -20"}

func otherProcess(facts *evidence.Facts) []Finding {
	for _, find := range []func(*evidence.Facts) (Finding, bool){otherProcessListed, otherProcessUnlisted, otherProcessSidecar} {
		if f, ok := find(facts); ok {
			f.Kind = OtherProcess
			if kill, killed := wasKilled(facts); killed {
				f.Evidence = append(f.Evidence, kill)
			}
			if f.Confidence < High {
				f.Next = []Step{otherProcessStep}
			} else {
				f.Explains = []Kind{"gc_headroom", "virtual_size"}
			}
			return []Finding{f}
		}
	}
	return nil
}

// otherProcessListed goes by a table of processes.
func otherProcessListed(facts *evidence.Facts) (Finding, bool) {
	split := processSplitOf(facts)
	if len(split.others) == 0 || split.rest < 32*bytesize.MiB || split.rest <= split.ours.held {
		return Finding{}, false
	}
	chief, ours := split.others[0], split.ours
	limit, _ := memoryLimit(facts)
	whole := max(limit.Bytes, split.rest+ours.held)
	u, itemised := usageOf(facts)
	if itemised && u.Anonymous.Known && u.share(u.Anonymous.Value) < 0.4 {
		return Finding{}, false // whatever fills the memory, it is not the processes' own
	}
	share := float64(split.rest) / float64(whole)
	_, killed := wasKilled(facts)
	if share < 0.3 || !killed && limit.Bytes == 0 && (split.rest < 3*ours.held || ours.count == 0) {
		return Finding{}, false
	}
	certain := split.named || processIsForeign(chief.largest.Name) || ours.count > 0 && !processMayBeGo(chief.largest)
	confidence := Medium
	switch {
	case !certain && chief.held < ours.held:
		confidence = Low
	case chief.held < ours.held:
	case certain && share >= 0.5 && split.rest >= ours.held*3/2 && (killed || limit.Bytes > 0) && ours.count > 0:
		confidence = High
	}

	name := chief.largest.Name
	if chief.count > 1 {
		name = fmt.Sprintf("%d %s processes", chief.count, name)
	}
	f := Finding{
		Confidence: confidence, Share: share,
		Summary:  fmt.Sprintf("The memory is held by %s, not by the Go program", name),
		Evidence: []Proof{{fmt.Sprintf("%s is resident in %s", bytesize.Format(chief.held), name), chief.largest.At}},
	}
	if others := split.rest - chief.held; others > split.rest/10 {
		f.Evidence = append(f.Evidence, Proof{bytesize.Format(others) + " more is in further processes", split.others[1].largest.At})
	}
	if ours.count > 0 {
		which := "the Go program"
		if !split.named {
			which = "taken to be the Go program"
		}
		f.Evidence = append(f.Evidence, Proof{fmt.Sprintf("%s, %s, holds %s", ours.largest.Name, which, bytesize.Format(ours.held)), ours.largest.At})
	}
	if limit.Bytes > 0 {
		f.Evidence = append(f.Evidence, Proof{"They share " + bytesize.Format(limit.Bytes), limit.At})
	}
	f.Fix = fmt.Sprintf("Bound %s: give it a memory limit or a container of its own, or smaller inputs.", chief.largest.Name)
	if each := chief.held / int64(chief.count); chief.count > 1 && limit.Bytes > 0 && each > 0 {
		f.Fix = fmt.Sprintf("Run at most %d of %s at once, with a semaphore or headroom.Reserve before each start: they take about %s each.",
			max((limit.Bytes*3/4-ours.held)/max(each, chief.largest.Resident.Value), 1), chief.largest.Name, bytesize.Format(each))
	}
	f.Fix += fmt.Sprintf(" To keep it as it is takes at least %s in all. GOMEMLIMIT will not help.", usageLimitFor(split.rest+ours.held))
	return f, true
}

// otherProcessUnlisted finds anonymous memory in the cgroup that the Go process does not have.
func otherProcessUnlisted(facts *evidence.Facts) (Finding, bool) {
	u, itemised := usageOf(facts)
	p, measured := usageOfProgram(facts)
	own := cmp.Or(p.Anonymous, p.Resident)
	rest := u.Anonymous.Value - own.Value
	// A reading of the process is never from the moment of a kill.
	if !itemised || !measured || u.atKill || u.onHost || rest < 48*bytesize.MiB || u.share(rest) < 0.5 {
		return Finding{}, false
	}
	return Finding{
		Confidence: Medium, Share: u.share(rest),
		Summary:  fmt.Sprintf("Some other process in the cgroup holds about %s, if these readings are of the same moment", bytesize.Format(rest)),
		Evidence: append(u.proofs(), Proof{"The Go process holds " + bytesize.Format(own.Value), own.At}),
		Fix:      "Find the children that the program starts, and bound how many run at once. GOMEMLIMIT will not help.",
	}, true
}

// otherProcessSidecar finds that the container which was killed is not the Go program's.
func otherProcessSidecar(facts *evidence.Facts) (Finding, bool) {
	spared := slices.ContainsFunc(facts.Containers, func(c evidence.Container) bool { return c.Name != "" && !c.OOMKilled && c.Restarts.Known })
	named := slices.ContainsFunc(facts.Containers, func(c evidence.Container) bool { return processIsNamedGo(facts, c.Name) })
	var found Finding
	for _, c := range facts.Containers {
		if !c.OOMKilled || !c.Restarts.Known {
			continue
		}
		if !spared || processIsNamedGo(facts, c.Name) || !named && !processIsForeign(c.Name) {
			return Finding{}, false
		}
		found = Finding{
			Confidence: Medium, Share: 1,
			Summary: fmt.Sprintf("The container that ran out of memory is %s, not the Go program's", c.Name),
			Fix:     fmt.Sprintf("Raise the limit of %s, or find what it holds. Nothing set in the Go program will help.", c.Name),
		}
	}
	return found, found.Summary != ""
}

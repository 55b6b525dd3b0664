package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

// OOMKill is a kill whose cause the evidence does not show.
const OOMKill Kind = "oom_kill"

func oomKill(facts *evidence.Facts, causes []Finding) []Finding {
	// That the address space is harmless explains no kill.
	causes = slices.DeleteFunc(slices.Clone(causes), func(f Finding) bool { return f.Kind == "virtual_size" })
	decided := slices.ContainsFunc(causes, func(f Finding) bool { return f.Confidence > Low })
	// With the runtime's own figures at hand, a cause may be there that no rule could make sure of.
	fromGo := goHasFigures(facts)
	proof, killed := wasKilled(facts)
	if !killed {
		f, ok := oomKillDenied(facts)
		if !ok {
			return nil
		}
		if f.Kind == Healthy && (fromGo || len(causes) > 0) {
			f.Kind, f.Share = OOMKill, 0 // whether memory is healthy is for that evidence to say
		}
		if decided || fromGo && len(causes) > 0 {
			f.Confidence = Low
		}
		return []Finding{f}
	}
	if decided {
		return nil
	}

	f := Finding{
		Kind: OOMKill, Confidence: High, Evidence: []Proof{proof}, Next: collectMissing(facts),
		Summary: "It was killed for want of memory, but this evidence does not show what held it",
		Fix:     "Collect the evidence below before changing anything: a leak, a burst and memory outside Go all end like this.",
	}
	switch {
	case fromGo && len(causes) > 0:
		f.Confidence = Low
	case fromGo || len(causes) > 0 || killIsHearsay(facts) || len(processSplitOf(facts).others) > 0 && !oomKillOfOurs(facts):
		f.Confidence = Medium
	}
	if t, _, recorded := recordedMoment(facts); recorded && mayHaveFinished(facts, t) {
		f.Summary = "It may have been killed for want of memory, but this evidence shows neither that nor a cause"
		f.Confidence = min(f.Confidence, Medium)
	}
	limit, limited := memoryLimit(facts)
	if limited {
		f.Evidence = append(f.Evidence, Proof{"The limit is " + bytesize.Format(limit.Bytes), limit.At})
	}
	if kill, ok := killInQuestion(facts); ok && kill.Victim.Anonymous.Known {
		v := kill.Victim
		f.Evidence = append(f.Evidence, Proof{fmt.Sprintf("%s had %s of anonymous memory", v.Name, bytesize.Format(v.Anonymous.Value)), v.At})
		if limited && v.Anonymous.Value > limit.Bytes*7/10 {
			f.Summary = fmt.Sprintf("%s was killed when its own memory filled the limit, but this evidence does not show what in it grew", v.Name)
		}
		if kill.OnHost {
			f.Evidence = append(f.Evidence, Proof{"The whole machine ran out, not a container", kill.At})
		}
	}
	if i := slices.IndexFunc(facts.Settings, func(s evidence.Setting) bool { return s.Name == "GOMEMLIMIT" }); i >= 0 {
		f.Evidence = append(f.Evidence, Proof{"GOMEMLIMIT=" + facts.Settings[i].Value + " did not prevent it", facts.Settings[i].At})
	} else if limited {
		f.Fix += fmt.Sprintf(" Meanwhile GOMEMLIMIT=%s, or importing headroom/auto, helps if the live heap fits and only garbage does not.", usageSetting(limit.Bytes*85/100))
	}
	return []Finding{f}
}

// oomKillOfOurs reports whether the Go program plainly held the memory itself.
func oomKillOfOurs(facts *evidence.Facts) bool {
	split := processSplitOf(facts)
	rival := slices.ContainsFunc(split.others, func(g processGroup) bool { return processMayBeGo(g.largest) })
	return split.ours.held > 3*split.rest && (split.named || !rival)
}

// oomKillDenied explains an end that looks like an OOM kill and is not shown to be one.
func oomKillDenied(facts *evidence.Facts) (f Finding, ok bool) {
	for _, c := range facts.Containers {
		exit := Proof{"It ended with status 137, which is any SIGKILL, and is not marked OOMKilled", c.ExitCode.At}
		switch {
		case c.Eviction.Text != "":
			f = Finding{
				Kind: OOMKill, Confidence: Medium, Evidence: []Proof{{"The kubelet says: " + c.Eviction.Text, c.Eviction.At}},
				Summary: "This was no OOM kill: the kubelet evicted the pod",
				Fix:     "Free what the kubelet names, or raise the pod's request or limit for it. The memory limit played no part.",
				Next:    []Step{{"To see what the node was short of", "kubectl describe node NODE"}},
			}
			if strings.Contains(strings.ToLower(c.Eviction.Text), "memory") {
				f.Summary += " because its node, not the container, ran short of memory"
				f.Fix = "Set the memory request to what the pod really uses, or equal to its limit: pods furthest over their request are evicted first."
				f.Next = append(f.Next, collectProfiles)
			}
			return f, true
		case c.ExitCode.Value == 137 && c.FailedProbe.Text != "":
			return Finding{
				Kind: Healthy, Confidence: Medium, Share: 0.6, Evidence: []Proof{exit, {"The kubelet says: " + c.FailedProbe.Text, c.FailedProbe.At}},
				Summary: "This was no OOM kill: the kubelet killed the container because a probe failed",
				Fix:     "Find why the probe went unanswered, or give it longer (timeoutSeconds, failureThreshold). More memory helps only if collection was running back to back.",
				Next:    []Step{collectTrace, collectGoroutines},
			}, true
		case c.ExitCode.Value == 137 && (!ok || !c.Hearsay):
			f, ok = Finding{
				Kind: OOMKill, Confidence: Low, Evidence: []Proof{exit}, Next: []Step{collectReport},
				Summary: "It was ended by SIGKILL, and nothing here shows that to be an OOM kill",
				Fix:     "Look for who sent the signal: a stop that timed out, a failed probe or a watchdog. If the kernel did, its log says so.",
			}, true
		}
	}
	return f, ok
}

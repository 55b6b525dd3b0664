package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

// wasKilled reports whether the kernel ended something for want of memory. Exit status 137 alone does not show that.
func wasKilled(facts *evidence.Facts) (Proof, bool) {
	if proof, ok := killRecorded(facts); ok {
		return proof, true
	}
	// People say "OOM-killed" of any SIGKILL, so a record of some other end outweighs their word.
	denied := slices.ContainsFunc(facts.Containers, func(c evidence.Container) bool {
		return !c.Hearsay && (c.ExitCode.Value != 0 || c.Eviction.Text != "")
	})
	if i := slices.IndexFunc(facts.Containers, func(c evidence.Container) bool { return c.OOMKilled }); i >= 0 && !denied {
		return Proof{"It is said to have been OOM-killed", facts.Containers[i].Ended}, true
	}
	return Proof{}, false
}

func killIsHearsay(facts *evidence.Facts) bool {
	_, recorded := killRecorded(facts)
	return !recorded
}

func killRecorded(facts *evidence.Facts) (Proof, bool) {
	if kill, ok := killInQuestion(facts); ok {
		text := fmt.Sprintf("The kernel killed %s for want of memory", cmp.Or(kill.Victim.Name, "a process"))
		if len(facts.Kills) > 1 {
			text += ", in one of several kills"
		}
		return Proof{text, cmp.Or(kill.Victim.At, kill.At)}, true
	}
	var killed evidence.Container
	for _, c := range facts.Containers {
		if c.OOMKilled && !c.Hearsay && (!killed.OOMKilled || c.Restarts.Value > killed.Restarts.Value) {
			killed = c
		}
	}
	if killed.OOMKilled {
		text := cmp.Or(killed.Name, "It") + " was OOM-killed"
		if killed.Restarts.Value > 1 {
			text += fmt.Sprintf(", and has restarted %d times", killed.Restarts.Value)
		}
		return Proof{text, killed.Ended}, true
	}
	for _, c := range facts.Cgroups {
		if c.Kills.Value > 0 {
			return Proof{fmt.Sprintf("The cgroup's count of OOM kills is %d", c.Kills.Value), c.Kills.At}, true
		}
	}
	return killInRecording(facts)
}

// killInQuestion picks the report to explain: the last that involves the Go program, and a full one before a bare line.
func killInQuestion(facts *evidence.Facts) (chosen evidence.Kill, ok bool) {
	best := 0
	for _, kill := range facts.Kills {
		named := func(p evidence.Process) bool { return processIsNamedGo(facts, p.Name) }
		score := 0
		if len(facts.GoPrograms) > 0 && (named(kill.Victim) || slices.ContainsFunc(kill.Tasks, named)) {
			score += 4
		}
		if slices.ContainsFunc(kill.Tasks, processMayBeGo) {
			score += 2
		}
		if len(kill.Tasks) > 0 || kill.Cgroup.Anonymous.Known {
			score++
		}
		if score >= best {
			chosen, best, ok = kill, score, true
		}
	}
	return chosen, ok
}

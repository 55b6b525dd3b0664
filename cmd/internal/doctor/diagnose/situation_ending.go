package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/recording"
)

// An outcome is how a run ended.
type outcome int

const (
	untold    outcome = iota
	running           // when the evidence was taken
	finished          // with status 0, as a job does and a server that is stopped
	failed            // with a status of its own
	stopped           // in some other way that is no OOM kill
	brokenOff         // its recording has no end, and shows no kill

	// From here on, it was killed for want of memory.
	presumed // its recording breaks off as it might at a kill
	said     // by a person
	killed
)

type ending struct {
	outcome
	proof  Proof
	spared bool // the kernel killed another process, and the program lived on

	starts int           // runs in a row that died before they were past their start
	within time.Duration // the longest of them
}

func (e ending) killed() bool { return e.outcome >= presumed }

// unclear reports whether a recorded run may as well have been killed as have ended by itself.
func (e ending) unclear() bool { return e.outcome == presumed || e.outcome == brokenOff }

// readEnding puts a record before an inference, and that before a person's word.
func (s *situation) readEnding() ending {
	e, other := s.recordedKill(), s.recordedEnd()
	if e.outcome == untold && s.run != nil {
		e = s.endOfRun(other)
	}
	// People say "OOM-killed" of any SIGKILL, so a record of some other end outweighs their word.
	if i := slices.IndexFunc(s.facts.Containers, func(c evidence.Container) bool { return c.OOMKilled }); i >= 0 && other.outcome != stopped && e.outcome < said {
		return ending{outcome: said, proof: Proof{"It is said to have been OOM-killed", s.facts.Containers[i].Ended}}
	}
	if e.outcome == untold {
		return other
	}
	if e.killed() && !e.spared {
		e.starts, e.within = s.deathsAtStart()
	}
	return e
}

func (s *situation) recordedKill() ending {
	if k := s.kill; k != nil {
		return ending{outcome: killed, proof: proof(cmp.Or(k.Victim.At, k.At), "The kernel killed %s for want of memory", cmp.Or(k.Victim.Name, "a process"))}
	}
	var victim evidence.Container
	for _, c := range s.facts.Containers {
		if c.OOMKilled && !c.Hearsay && (!victim.OOMKilled || c.Restarts.Value > victim.Restarts.Value) {
			victim = c
		}
	}
	if victim.OOMKilled {
		text := cmp.Or(victim.Name, "It") + " was OOM-killed"
		if victim.Restarts.Value > 1 {
			text += fmt.Sprintf(", and has restarted %d times", victim.Restarts.Value)
		}
		return ending{outcome: killed, proof: Proof{text, victim.Ended}}
	}
	for _, c := range s.facts.Cgroups {
		if c.Kills.Value > 0 {
			return ending{outcome: killed, proof: proof(c.Kills.At, "The cgroup's count of OOM kills is %d", c.Kills.Value)}
		}
	}
	return ending{}
}

// recordedEnd is what a supervisor says of an end that was no kill, or that there has been none.
func (s *situation) recordedEnd() (e ending) {
	if s.facts.Target != (evidence.Target{}) {
		e.outcome = running
	}
	for _, c := range s.facts.Containers {
		switch {
		case !c.Hearsay && (c.ExitCode.Value != 0 || c.Eviction.Text != ""):
			return ending{outcome: stopped}
		case c.Finished:
			e = ending{outcome: finished, proof: Proof{"It ran to its end, with status 0", c.Ended}}
		case e.outcome == untold && c.Restarts.Known && c.Restarts.Value == 0:
			e = ending{outcome: running, proof: Proof{"The container has not been restarted", c.Restarts.At}}
		}
	}
	return e
}

// endOfRun goes by the recording. other is what else is on record, which outweighs what is only inferred.
func (s *situation) endOfRun(other ending) ending {
	t := s.run
	use, lasted := size(s.moment.Use()), evidence.Span(t.Lasted())
	if s.moment.Limit > 0 {
		use += " of " + size(s.moment.Limit)
	}
	as := func(o outcome, text string) ending { return ending{outcome: o, proof: proof(t.At, text, lasted, use)} }
	switch end := t.End; {
	case end != nil && end.OOMKilled:
		return as(killed, "It was killed for want of memory after %s, last seen with %s in use")
	case t.Kills() > 0 && !t.Died():
		return ending{outcome: killed, spared: true, proof: proof(t.At, "The kernel killed a process of its cgroup after %s, when %s was in use", evidence.Span(s.moment.Time), use)}
	case t.Kills() == 0 && (other.outcome == finished || other.outcome == stopped):
		return other
	// A recorder outside that could read the cgroup would have seen the kernel count a kill.
	case t.Died() && (t.Kills() > 0 || t.Reached() && !outlivedItsLimit(t) && (end == nil || end.Status > 0)):
		return as(killed, "The recording breaks off after %s, with %s in use, as it does at an OOM kill")
	case t.Died() && !outlivedItsLimit(t):
		return as(presumed, "The recording breaks off after %s, with %s in use: an OOM kill that outran it looks like this, and so does an ordinary exit")
	case t.Running || end != nil && !end.Gone:
		return ending{outcome: running}
	case end != nil && end.Status == 0:
		return as(finished, "It ran to its end after %s, with status 0 and %s in use")
	case end != nil && (end.Status == sigtermStatus || end.Status == sigintStatus):
		return as(stopped, "It was told to stop after %s, with %s in use")
	case end != nil && end.Status > 0 && end.Status != sigkillStatus:
		return as(failed, "It failed after %s, with status "+fmt.Sprint(end.Status)+" and %s in use")
	}
	return as(brokenOff, "It was last seen after %s, with %s in use; how it ended was not recorded")
}

// What a shell gives for each signal, from whatever sender.
const sigintStatus, sigkillStatus, sigtermStatus = 130, 137, 143

// outlivedItsLimit reports whether a run in no cgroup's limit went on above its own, so that its end is no sign of a kill.
func outlivedItsLimit(t *evidence.Timeline) bool {
	if t.Outside || t.At.Line > 0 || slices.ContainsFunc(t.Samples, func(s recording.Sample) bool { return s.WorkingSet > 0 }) {
		return false
	}
	i := slices.IndexFunc(t.Samples, func(s recording.Sample) bool { return s.Limit > 0 && s.Use() > s.Limit })
	return i >= 0 && t.Lasted()-t.Samples[i].Time >= time.Second
}

// deathsAtStart counts the latest runs in a row that died early: those of a recording's folder, or else of a log.
func (s *situation) deathsAtStart() (deaths int, within time.Duration) {
	var lives []time.Duration // the latest first
	for _, r := range slices.Backward(s.facts.Runs) {
		if s.run == nil || r.Program != s.run.Program || r.Running {
			continue
		}
		if !r.Died {
			break
		}
		lives = append(lives, r.Lasted)
	}
	for _, run := range slices.Backward(s.facts.Collections) {
		if n := len(run.Cycles); s.run == nil && run.Restarted && n > 0 {
			lives = append(lives, run.Cycles[n-1].Since)
		}
	}
	for _, life := range lives {
		if life >= threshold.Start {
			break
		}
		deaths, within = deaths+1, max(within, life)
	}
	return deaths, within
}

// killInQuestion picks the report to explain: the last that involves the Go program, and a full one before a bare line.
func killInQuestion(facts *evidence.Facts) (chosen *evidence.Kill) {
	best := 0
	for i, kill := range facts.Kills {
		named := func(p evidence.Process) bool { return facts.NamesAsGo(p.Name) }
		score := 4*count(len(facts.GoPrograms) > 0 && (named(kill.Victim) || slices.ContainsFunc(kill.Tasks, named))) +
			2*count(slices.ContainsFunc(kill.Tasks, evidence.Process.MayBeGo)) + count(len(kill.Tasks) > 0 || kill.Cgroup.Anonymous.Known)
		if score >= best {
			chosen, best = &facts.Kills[i], score
		}
	}
	return chosen
}

package diagnose

import (
	"fmt"
	"slices"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

// The ways to collect more evidence.
var (
	stepCgroup = Step{"To see what the kernel charges to the limit, inside the container while its use is high",
		"grep -s . /sys/fs/cgroup/memory.max /sys/fs/cgroup/memory.current /sys/fs/cgroup/memory.stat /sys/fs/cgroup/memory/memory.*usage_in_bytes /sys/fs/cgroup/memory/memory.stat > cgroup.txt; headroom doctor cgroup.txt"}
	stepRefaults = Step{"To see whether files are being read back now, inside the container",
		"(cat /sys/fs/cgroup/memory.stat; sleep 30; cat /sys/fs/cgroup/memory.stat /sys/fs/cgroup/memory.pressure) > stat.txt; headroom doctor stat.txt"}
	stepAllocations = Step{"To see what is allocated under load, and how fast",
		"curl -o allocs.pb.gz 'http://HOST:PORT/debug/pprof/allocs?seconds=30' && headroom doctor allocs.pb.gz"}
	stepTrace      = Step{"To see what the collector does, with no change to the program", "GODEBUG=gctrace=1 ./PROGRAM 2>gc.log; headroom doctor gc.log"}
	stepKillReport = Step{"To see what held the memory at the kill, on the host or node", "sudo dmesg | headroom doctor -"}
	stepEnding     = Step{"To see whether the kernel killed it, which a sudden burst can hide, on the host or node", stepKillReport.Command}
	stepProcess    = Step{"To see the whole process and its cgroup, while its memory is high", "headroom doctor --pid PID"}
	stepProcesses  = Step{"To see who holds the memory, and who started them", "ps -eo pid,ppid,vsz,rss,comm --sort=-rss | head -20"}
	stepLimit      = Step{"To learn the limit, inside the container; then give it to doctor as --limit", "headroom limits"}
	stepsTmpfs     = []Step{{"To see which mount holds the files", "df -h -t tmpfs"}, {"To find files that are deleted but still open", "ls -l /proc/PID/fd | grep -E 'deleted|memfd'"}}
)

const recordCommand = "headroom run --record DIR -- ./PROGRAM; headroom doctor DIR"

// stepHolder suits a program that dies too soon to be looked at, or one that can be.
func (s *situation) stepHolder() Step {
	if s.end.killed() && s.heap.course.age < threshold.Young {
		return Step{"To name what holds the memory, record " + s.advise("a run with more of it", "it from outside"), recordCommand}
	}
	return Step{"To name what holds the memory, while it is high", "headroom heap PID"}
}

// stepGrows waits for as long as the program has taken to change, within reason.
func (s *situation) stepGrows() Step {
	wait := threshold.Young / 2
	if c := s.heap.course; c.rises() && c.age > 0 {
		wait = min(max(c.age, threshold.Start/2), time.Hour)
	}
	if t := s.facts.Target; t.Profiles != "" && t.PID == 0 {
		return Step{"To see whether it goes on growing", fmt.Sprintf("headroom doctor --interval %.0fs http://localhost:6060/debug/pprof", wait.Seconds())}
	}
	return Step{"To see whether it goes on growing, and what holds it",
		fmt.Sprintf("headroom heap --json PID >before.json; sleep %.0f; headroom heap --since before.json PID", wait.Round(10*time.Second).Seconds())}
}

// stepLevelsOff is stepGrows for a program that may not live that long.
func (s *situation) stepLevelsOff() Step {
	if s.end.killed() || s.end.outcome == finished {
		return Step{"To see whether it levels off, and what holds it, record a run with more memory", recordCommand}
	}
	return s.stepGrows()
}

// stepGoroutines tells a pile-up, which drains, from a leak.
func (s *situation) stepGoroutines() Step {
	const why = "To see whether the goroutines stay, look again when the load has stopped"
	if t := s.facts.Target; t.Profiles != "" && t.PID == 0 { // it may be on another machine
		return Step{why, "headroom doctor http://localhost:6060/debug/pprof"}
	}
	return Step{why, "headroom doctor --pid PID"}
}

// stepWhole shows the parts that the evidence leaves out.
func (s *situation) stepWhole() Step {
	if s.end.killed() {
		return Step{"To see every part of its memory up to the kill, record " + s.advise("a run with more memory", "it from outside"), recordCommand}
	}
	return stepProcess
}

// stepsUndecided is for a fragment, or a recording that cannot vouch for its end.
func (s *situation) stepsUndecided() []Step {
	record := Step{"Or record it until the trouble shows, with no change to the program", recordCommand}
	switch {
	case s.end.outcome == brokenOff:
		return []Step{{"The recording has no end. " + stepEnding.Why, stepEnding.Command}, record}
	case s.live.Known:
		return []Step{s.stepGrows(), stepProcess}
	}
	return []Step{stepProcess, record}
}

// aimSteps fills in the address and the process that were sampled, and gives each command once.
func aimSteps(steps []Step, target evidence.Target) (aimed []Step) {
	for _, step := range steps {
		var withheld bool
		if step.Command, withheld = target.Fill(step.Command); withheld {
			step.Why += " (put the URL's credentials or query back in)"
		}
		if !slices.ContainsFunc(aimed, func(s Step) bool { return s.Command == step.Command }) {
			aimed = append(aimed, step)
		}
	}
	return aimed
}

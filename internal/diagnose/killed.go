package diagnose

import (
	"fmt"

	"github.com/headroom/headroom/internal/evidence"
)

// wasKilled reports whether the kernel ended something for want of memory. Exit status 137 alone does not show that.
func wasKilled(facts *evidence.Facts) (Proof, bool) {
	if n := len(facts.Kills); n > 0 {
		kill := facts.Kills[n-1]
		text := "The kernel killed a process for want of memory"
		if kill.Victim.Name != "" {
			text = fmt.Sprintf("The kernel killed %s for want of memory", kill.Victim.Name)
		}
		if n > 1 {
			text += fmt.Sprintf(", the last of %d kills", n)
		}
		if kill.Victim.At.Line > 0 {
			return Proof{text, kill.Victim.At}, true
		}
		return Proof{text, kill.At}, true
	}
	for _, c := range facts.Containers {
		if !c.OOMKilled {
			continue
		}
		text := "It was OOM-killed"
		if c.Name != "" {
			text = c.Name + " was OOM-killed"
		}
		if c.Restarts.Value > 1 {
			text += fmt.Sprintf(", and has restarted %d times", c.Restarts.Value)
		}
		return Proof{text, c.Ended}, true
	}
	for _, c := range facts.Cgroups {
		if c.Kills.Value > 0 {
			return Proof{fmt.Sprintf("The cgroup's count of OOM kills is %d", c.Kills.Value), c.Kills.At}, true
		}
	}
	return Proof{}, false
}

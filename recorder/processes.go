package recorder

import (
	"cmp"

	"github.com/headroom/headroom/internal/kernel"
	"github.com/headroom/headroom/internal/recording"
)

const (
	maxProcessesRead = 512
	maxProcessesKept = 5
)

// otherProcesses returns the largest of the others in the cgroup whose directory is group, if they hold enough to matter.
// It takes their names, and never their arguments.
func otherProcesses(group string, s recording.Sample) []recording.Process {
	if group == "" || s.Others < s.Limit/10 {
		return nil
	}
	pids := kernel.Members(group) // without them, the memory is still counted, though not named
	others := kernel.System.Consumers(pids[max(len(pids)-maxProcessesRead, 0):])
	var found []recording.Process
	for _, p := range others[:min(len(others), maxProcessesKept)] {
		found = append(found, recording.Process{Time: s.Time, PID: int64(p.PID), Name: cmp.Or(p.Name, "process"), Resident: p.Anonymous})
	}
	return found
}

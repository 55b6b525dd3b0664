package recorder

import (
	"cmp"
	"os"
	"path/filepath"
	"sort"
	"strconv"
	"strings"

	"github.com/headroom/headroom/internal/kernel/kernelfile"
	"github.com/headroom/headroom/internal/kernel/procmem"
	"github.com/headroom/headroom/internal/recording"
)

const (
	mostProcessesRead = 512
	mostProcessesKept = 5
)

// otherProcesses returns the largest of the others in the cgroup whose directory is group, if they hold enough to matter.
// It takes their names, and never their arguments.
func otherProcesses(group string, s recording.Sample) []recording.Process {
	if group == "" || s.Others < s.Limit/10 {
		return nil
	}
	list, _ := os.ReadFile(filepath.Join(group, "cgroup.procs")) // without it, the memory is still counted, though not named
	words := strings.Fields(string(list))
	var found []recording.Process
	for _, word := range words[max(len(words)-mostProcessesRead, 0):] {
		pid, err := strconv.Atoi(word)
		if err != nil || pid <= 0 || pid == os.Getpid() {
			continue
		}
		if resident := residentOf(word); resident > 0 {
			found = append(found, recording.Process{Time: s.Time, PID: int64(pid), Resident: resident})
		}
	}
	sort.Slice(found, func(i, j int) bool { return found[i].Resident > found[j].Resident })
	found = found[:min(len(found), mostProcessesKept)]
	for i, p := range found {
		name, _ := os.ReadFile("/proc/" + strconv.FormatInt(p.PID, 10) + "/comm") // it may have just ended
		found[i].Name = cmp.Or(strings.TrimSpace(string(name)), "process")
	}
	return found
}

// residentOf is 0 for a process that has ended, or that we may not see.
func residentOf(pid string) int64 {
	file, err := kernelfile.Open("/proc/" + pid + "/status")
	if err != nil {
		return 0
	}
	defer file.Close()
	status, _ := procmem.ReadStatus(file)
	return status.Anonymous
}

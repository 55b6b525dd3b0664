package input

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

func TestReadPID(t *testing.T) {
	process := []string{
		"proc/7/status", "Name:\tapp\nPid:\t7\nVmSize:\t 4096 kB\nVmRSS:\t 2048 kB\nRssAnon:\t 1024 kB\n",
		"proc/self/mountinfo", "1 0 0:1 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n2 1 0:2 / /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n",
		"sys/fs/cgroup/a/b/cgroup.procs", "7\n", "sys/fs/cgroup/memory/a/cgroup.procs", "7\n",
		"proc/7/environ", "GOOGLE_KEY=secret\x00GOMEMLIMIT=64MiB\x00NOTE=x\nGOGC=31337\x00",
	}
	for _, c := range []struct {
		name  string
		files []string
		limit int64
	}{
		{"v2, limited by a parent", []string{
			"proc/7/cgroup", "0::/a/b\n", "sys/fs/cgroup/a/b/memory.max", "max\n", "sys/fs/cgroup/a/memory.max", "268435456\n",
		}, 256 << 20},
		{"v1", []string{
			"proc/7/cgroup", "4:memory:/a\n0::/\n", "sys/fs/cgroup/memory/a/memory.limit_in_bytes", "134217728\n",
		}, 128 << 20},
		{"no limit", []string{
			"proc/7/cgroup", "0::/a\n", "sys/fs/cgroup/a/memory.max", "max\n",
			"proc/meminfo", "MemTotal: 1048576 kB\nMemFree: 1024 kB\nMemAvailable: 2048 kB\n",
		}, 1 << 30},
	} {
		t.Run(c.name, func(t *testing.T) {
			facts, err := Read(t.Context(), nil, Options{PID: 7, Interval: time.Nanosecond, root: makeTree(t, append(c.files, process...)...)})
			check(t, err)
			if !slices.ContainsFunc(facts.Limits, func(l evidence.Limit) bool { return l.Bytes == c.limit }) {
				t.Errorf("the limits are %+v, want %d", facts.Limits, c.limit)
			}
			if len(facts.Processes) != 2 || !facts.Processes[1].Sampled || len(facts.Settings) != 1 || facts.Settings[0].Value != "64MiB" {
				t.Errorf("the processes are %+v and the settings %+v", facts.Processes, facts.Settings)
			}
			if facts.Target.PID != 7 {
				t.Errorf("the target is %+v", facts.Target)
			}
			if strings.Contains(fmt.Sprint(*facts), "secret") {
				t.Errorf("another program's variable is in %+v", facts)
			}
		})
	}
}

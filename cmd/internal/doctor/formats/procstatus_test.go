package formats

import (
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

const procStatusSample = "Name:\tapi\nPid:\t7\nVmSize:\t 2048 kB\nVmRSS:\t 1024 kB\nRssAnon:  512 kB\nThreads:\t6\n/proc/7/status:VmRSS: 3072 kB\n"

func TestProcStatus(t *testing.T) {
	facts, _ := parse(openProcStatus, procStatusSample)
	first, second := facts.Processes[0], facts.Processes[1]
	wantFigures(t, []evidence.Figure{first.Virtual, first.Resident, first.Anonymous, first.File, first.Threads, second.Resident}, 2*mib, mib, mib/2, -1, 6, 3*mib)
	if second.Name != "api" || second.PID != 7 {
		t.Errorf("the second reading is of %q, %d", second.Name, second.PID)
	}
	if _, found := parse(openProcStatus, "Name: pod-1\nNamespace: shop\n"); found {
		t.Error("a pod is taken for a process")
	}
}

func FuzzProcStatus(f *testing.F) { fuzzParser(f, openProcStatus, procStatusSample) }

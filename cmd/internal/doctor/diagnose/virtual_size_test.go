package diagnose

import (
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/formats"
)

func TestVirtualSize(t *testing.T) {
	scrape := pasteScrapes(pasteScrape{600, 20, 99, 4, 12, 0})
	pasteCheck(t, []pasteCase{
		{"asked by name", "Why is VSZ so large?\nPID VSZ RSS COMMAND\n7 1240000 150000 api\n", "virtual_size high"},
		{"asked by its figure", "It takes 1.6 GB while idle.\n" + pasteStatus(4), "virtual_size high"},
		{"asked beside a scrape", "Our alert says that virtual memory is over 1 GB.\n" + scrape, "virtual_size high"},
		{"BusyBox", "Why 1.2g?\nPID PPID USER STAT VSZ %VSZ CPU %CPU COMMAND\n1 0 root S 1206m 61% 1 0% /api\nVmRSS: 9000 kB\n", "virtual_size high"},
		{"nothing else to ask about", pasteStatus(4), "virtual_size medium"},
		{"a scrape", scrape, "healthy medium"},
		{"beside a calm cgroup", "PID VSZ RSS COMMAND\n7 1240000 30000 api\n" + usageStat("anon", 24, "file", 8), "healthy medium"},
	})
}

func TestSampledProcessIsNotAskingOfItsVirtualSize(t *testing.T) {
	for later, want := range map[int]Kind{40: Healthy, 46: HeapGrowth} {
		facts := formats.ReadText("status", pasteStatus(40)+pasteStatus(later)+"MemTotal: 8000000 kB\nMemFree: 200000 kB\nMemAvailable: 7000000 kB\nCached: 6800000 kB\n")
		for i := range facts.Processes {
			facts.Processes[i].Sampled = true
		}
		if found := Diagnose(facts).Findings; len(found) != 1 || found[0].Kind != want || found[0].Confidence == High {
			t.Errorf("from 40 to %d MiB: found %+v, want only %s, and not sure", later, found, want)
		}
	}
}

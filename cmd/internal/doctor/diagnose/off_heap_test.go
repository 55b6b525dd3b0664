package diagnose

import "testing"

func TestOffHeap(t *testing.T) {
	small := pasteTrace(0, pasteSpell{20, 5, 6, 6})
	const killed = "Memory cgroup out of memory: Killed process 7 (api) total-vm:2000000kB, anon-rss:520000kB, file-rss:6000kB, shmem-rss:0kB\n"
	pasteCheck(t, []pasteCase{
		{"gctrace and status", small + pasteStatus(400), "off_heap high"},
		{"gctrace up to a kill", small + killed, "off_heap high"},
		{"MemStats from before a kill", `{"HeapAlloc":6000000,"Sys":20000000,"HeapReleased":0}` + "\n" + killed, "off_heap medium"},
		{"scrapes", pasteScrapes(pasteScrape{60, 9, 99, 6, 12, 30}, pasteScrape{600, 90, 600, 6, 12, 300}), "off_heap high"},
		{"a profile and ps", profileHeader + profileSite(90, 6, 60, "main.f") + "PID VSZ RSS COMMAND\n7 2400000 700000 api\n", "off_heap medium"},
	})
}

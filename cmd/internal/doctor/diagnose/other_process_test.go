package diagnose

import "testing"

func TestOtherProcess(t *testing.T) {
	usageCheck(t, OtherProcess, []usageCase{
		{"many small children", usageReport("api", 1300, 60, "git", 90, 50, "git", 90, 50, "git", 90, 45, "git", 90, 45), High},
		{"too small an address space for Go", usageReport("api", 1300, 20, "render", 240, 230), High},
		{"named", "`api` is the Go program.\n" + usageReport("api", 1300, 20, "indexer", 2400, 230), High},
		{"ps", "The limit is 512Mi.\nPID VSZ RSS COMMAND\n1 1300000 20000 api\n9 2900000 400000 ffmpeg\n", High},
		{"children with large address spaces", usageReport("api", 1300, 20, "render", 900, 75, "render", 900, 75, "render", 900, 75), Medium},
		{"the victim is not the largest", usageReport("api", 1300, 20, "indexer", 2400, 230) + "Killed process 10 (api) total-vm:1331200kB, anon-rss:20480kB\n", Medium},
		{"either may be Go", usageReport("api", 1300, 20, "indexer", 2400, 230), usageMiss},
		{"the child only asked", usageReport("api", 1500, 235, "git", 30, 15), usageMiss},
		{"under a shell", usageReport("sh", 2, 1, "api", 300, 250), usageMiss},
	})
}

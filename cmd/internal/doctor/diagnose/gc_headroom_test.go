package diagnose

import "testing"

func TestGCHeadroom(t *testing.T) {
	load := pasteSpell{6, 0.2, 4, 150}
	pasteCheck(t, []pasteCase{
		{"killed", usageKilledPod + pasteTrace(0, load, pasteSpell{3, 120, 150, 150}), "gc_headroom high"},
		{"after a slow load", usageKilledPod + pasteTrace(0, pasteSpell{10, 3, 4, 150}, pasteSpell{4, 1, 150, 150}), "gc_headroom high"},
		{"docker", `"OOMKilled": true,` + "\n" + `"Memory": 268435456,` + "\n" + pasteTrace(0, load, pasteSpell{3, 120, 150, 150}), "gc_headroom high"},
		{"the kernel's report", usageReport("api", 1500, 252) + pasteTrace(0, load, pasteSpell{3, 120, 150, 150}), "gc_headroom high"},
		{"one scrape", usageKilledPod + pasteScrapes(pasteScrape{60, 9, 300, 150, 12, 0}), "gc_headroom medium"},
		{"one profile", usageKilledPod + profileHeader + profileSite(9000, 150, 150, "main.loadIndex", "main.main"), "gc_headroom medium"},
		{"a GOMEMLIMIT that is not kept to", usageKilledPod + "GOMEMLIMIT=240MiB\n" + pasteTrace(0, load, pasteSpell{9, 9, 200, 200}), "too_small high"},
		{"room to double", "The limit is 512Mi.\n" + pasteTrace(0, load, pasteSpell{20, 9, 150, 150}), "healthy medium"},
		{"held by GOMEMLIMIT", "The limit is 256Mi.\n" + pasteTrace(220, load, pasteSpell{20, 9, 150, 150}), "healthy medium"},
	})
}

package diagnose

import (
	"testing"
)

func TestHeapGrowth(t *testing.T) {
	at := func(size int64) string {
		return profileHeader + profileSite(300, 300, 300, "main.table") + profileSite(9000, size, size, "main.cache")
	}
	profileCheck(t, HeapGrowth, []profileCase{
		{"beside a larger constant", at(10) + at(90), "medium main.cache"},
		{"one profile", at(10), "medium main.table"},
		{"steady", at(90) + at(91), ""},
		{"a cache that filled", at(10) + at(90) + at(91), ""},
		{"a small heap", profileHeader + profileSite(900, 20, 20, "main.cache"), ""},
	})
}

func TestHeapGrowthInPastes(t *testing.T) {
	table := profileSite(9000, 300, 300, "main.parse", "main.loadIndex", "main.main", "runtime.main")
	cache := func(size, allocated int64) string {
		return profileSite(9000, size, allocated, "main.remember", "net/http.HandlerFunc.ServeHTTP")
	}
	const logged = "2026/03/04 05:06:07 Alloc = 40 MiB\tTotalAlloc = 900 MiB\tSys = 110 MiB\tNumGC = 20\n" +
		"2026/03/04 05:06:17 Alloc = 58 MiB\tTotalAlloc = 918 MiB\tSys = 110 MiB\tNumGC = 20\n" +
		"2026/03/04 05:06:27 Alloc = 77 MiB\tTotalAlloc = 937 MiB\tSys = 110 MiB\tNumGC = 20\n"
	pasteCheck(t, []pasteCase{
		{"gctrace", pasteTrace(0, pasteSpell{40, 5, 10, 400}), "heap_growth medium"},
		{"a slow leak", pasteTrace(0, pasteSpell{400, 30, 100, 220}), "heap_growth high"},
		{"one so long that its log is thinned", pasteTrace(0, pasteSpell{50_000, 1, 50, 950}), "heap_growth high"},
		{"in steps", pasteTrace(0, pasteSpell{6, 5, 50, 50}, pasteSpell{6, 5, 100, 100}, pasteSpell{6, 5, 150, 150}, pasteSpell{6, 5, 200, 200}), "heap_growth medium"},
		{"to a kill and a restart", usageKilledPod + pasteTrace(0, pasteSpell{30, 5, 10, 140}) + pasteTrace(0, pasteSpell{3, 1, 4, 10}), "heap_growth medium"},
		{"to a kill after hours", usageKilledPod + pasteTrace(0, pasteSpell{30, 500, 10, 140}), "heap_growth high"},
		{"into thrash", pasteTrace(128, pasteSpell{60, 60, 10, 126}, pasteSpell{60, 0.006, 127, 131}), "heap_growth high"},
		{"a second run that levels off", usageKilledPod + pasteTrace(0, pasteSpell{20, 1, 4, 130}) + pasteTrace(0, pasteSpell{24, 1, 4, 170}, pasteSpell{9, 3, 170, 170}), "gc_headroom high"},
		{"steady and too large", usageKilledPod + pasteTrace(0, pasteSpell{12, 20, 232, 232}), "too_small high"},
		{"three scrapes", pasteScrapes(pasteScrape{60, 9, 99, 20, 12, 0}, pasteScrape{600, 20, 900, 120, 12, 0}, pasteScrape{1200, 26, 1800, 230, 13, 0}), "heap_growth high"},
		{"two scrapes, while a cache may fill", pasteScrapes(pasteScrape{60, 9, 99, 20, 12, 0}, pasteScrape{1200, 26, 1800, 230, 13, 0}), "heap_growth medium"},
		{"two scrapes, long after the start", pasteScrapes(pasteScrape{7200, 90, 990, 20, 12, 0}, pasteScrape{19200, 260, 9800, 230, 13, 0}), "heap_growth medium"},
		{"two scrapes, gently", pasteScrapes(pasteScrape{60, 9, 300, 80, 12, 0}, pasteScrape{1200, 26, 1800, 130, 13, 0}), "heap_growth medium"},
		{"garbage between collections", logged, "healthy medium"},
		{"a slow load that ends", pasteTrace(0, pasteSpell{10, 3, 4, 140}, pasteSpell{5, 1, 140, 140}), "healthy medium"},
		{"one profile of a table", profileHeader + table, "heap_growth low main.parse"},
		{"a table that fills the limit", "The limit is 320Mi.\n" + profileHeader + table, "heap_growth medium main.parse"},
		{"one profile of what requests left", profileHeader + table + cache(200, 200), "heap_growth medium main.remember"},
		{"the same size twice", profileHeader + cache(200, 200) + profileHeader + cache(200, 260), "healthy medium"},
		{"beside idle goroutines", profileHeader + cache(20, 20) + profileHeader + cache(200, 200) + pasteProfile(pasteGroup{400, "", "main.consume", ""}), "heap_growth medium main.remember"},
		{"the tail of a slow leak", pasteTrace(0, pasteSpell{12, 120, 400, 450}), "heap_growth high"},
		{"ever more slowly", pasteTrace(0, pasteSpell{10, 9, 4, 80}, pasteSpell{10, 9, 85, 130}, pasteSpell{10, 9, 132, 150}, pasteSpell{10, 9, 151, 158}), "heap_growth medium"},
		{"a cache that evicts", profileHeader + cache(20, 20) + profileHeader + cache(200, 900), "heap_growth medium main.remember"},
		{"two collections under a high GOGC", usageKilledPod + "gc 1 @0.176s 1%: 0.1+2+0.1 ms clock, 0.2+0/3/0+0.1 ms cpu, 15->17->16 MB, 16 MB goal, 2 P\n" +
			"gc 2 @1.048s 0%: 0.1+4+0.1 ms clock, 0.2+0/3/0+0.1 ms cpu, 82->82->62 MB, 85 MB goal, 2 P\n", "gc_headroom medium"},
		{"an import cut short", "The import is killed at 60%.\n" + usageKilledPod + pasteTrace(0, pasteSpell{30, 5, 10, 140}), "heap_growth medium"},
		{"an import that does not fit", "The import is killed at 60%.\n" + usageKilledPod + pasteTrace(240, pasteSpell{30, 5, 10, 215}), "heap_growth medium"},
		{"an importer that leaks", "It keeps growing after the import.\n" + usageKilledPod + pasteTrace(0, pasteSpell{30, 5, 10, 140}), "heap_growth medium"},
		{"only the process is seen", pasteStatus(40) + pasteStatus(49), "heap_growth low"},
	})
}

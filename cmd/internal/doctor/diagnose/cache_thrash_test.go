package diagnose

import "testing"

func TestCacheThrash(t *testing.T) {
	usageCheck(t, CacheThrash, []usageCase{
		{"read back many times", usageStat("anon", 20, "file", 230) + "workingset_refault_file 900000\npgsteal 950000\n", High},
		{"stalled beside a large heap", usageStat("anon", 245, "file", 8) + "workingset_refault_file 50000\nsome avg10=40.00 avg60=20.00 avg300=5.00 total=9\n", High},
		{"rising", usageStat("anon", 20, "file", 230) + "workingset_refault_file 100\n" + usageStat("anon", 20, "file", 230) + "workingset_refault_file 90000\n", High},
		{"over long ago", usageStat("anon", 20, "file", 230) + "workingset_refault_file 900000\n" + usageStat("anon", 20, "file", 230) + "workingset_refault_file 900010\n", usageMiss},
		{"no stall", usageStat("anon", 20, "file", 230) + "workingset_refault_file 900000\nsome avg10=0.00 avg60=0.00 avg300=0.00 total=9\n", usageMiss},
		{"room to spare", usageStat("anon", 20, "file", 30) + "workingset_refault_file 900000\n", usageMiss},
	})
}

func TestCacheThrashWithoutRefaults(t *testing.T) {
	stat := func(mapped int) string {
		return usageStat("total_rss", 20, "total_cache", 230, "total_mapped_file", mapped)
	}
	pasteCheck(t, []pasteCase{
		{"mapped files", stat(225) + "total_pgmajfault 40000\n", "cache_thrash medium"},
		{"mapped once", stat(225) + "total_pgmajfault 1500\n", "page_cache high"},
		{"files that are written", stat(4) + "total_pgmajfault 40000\n", "page_cache high"},
	})
}

package diagnose

import "testing"

func TestHugePages(t *testing.T) {
	const stats = `{"HeapAlloc":16000000,"Sys":340000000,"HeapReleased":314000000}` + "\n"
	pasteCheck(t, []pasteCase{
		{"released and resident", stats + "Rss: 330000 kB\nAnonymous: 326000 kB\nLazyFree: 0 kB\nAnonHugePages: 320000 kB\n", "huge_pages high"},
		{"in a cgroup", stats + "anon 334000000\nfile 0\nanon_thp 327000000\n", "huge_pages high"},
		{"beyond all that Go mapped", stats + "Rss: 990000 kB\nAnonymous: 986000 kB\nLazyFree: 0 kB\nAnonHugePages: 900000 kB\n", "off_heap high"},
	})
}

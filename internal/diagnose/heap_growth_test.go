package diagnose

import (
	"testing"
)

func TestHeapGrowth(t *testing.T) {
	at := func(size int64) string {
		return profileHeader + profileSite(300, 300, 300, "main.table") + profileSite(9000, size, size, "main.cache")
	}
	profileCheck(t, HeapGrowth, []profileCase{
		{"beside a larger constant", at(10) + at(90), "high main.cache"},
		{"one profile", at(10), "medium main.table"},
		{"steady", at(90) + at(91), ""},
		{"a cache that filled", at(10) + at(90) + at(91), ""},
		{"a small heap", profileHeader + profileSite(900, 20, 20, "main.cache"), ""},
	})
}

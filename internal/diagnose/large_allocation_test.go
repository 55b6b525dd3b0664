package diagnose

import (
	"testing"
)

func TestLargeAllocation(t *testing.T) {
	profileCheck(t, LargeAllocation, []profileCase{
		{"a whole body", profileHeader + profileSite(1, 300, 300, "io.ReadAll", "main.put"), "high main.put"},
		{"many objects", profileHeader + profileSite(300, 300, 300, "io.ReadAll", "main.put"), ""},
		{"a small one", profileHeader + profileSite(1, 8, 8, "io.ReadAll", "main.put"), ""},
	})
}

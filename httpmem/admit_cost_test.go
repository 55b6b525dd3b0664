package httpmem

import (
	"testing"

	"github.com/headroom/headroom"
)

func TestAHugeBodyIsJudgedByTheMemoryThatStays(t *testing.T) {
	for name, c := range map[string]struct {
		state headroom.State
		want  int64
	}{
		"garbage":           {headroom.State{Use: headroom.Use{Total: 900, Go: 900}}, 250},
		"a cache":           {headroom.State{Use: headroom.Use{Total: 900, Go: 900}, LiveHeap: 600}, 100},
		"memory outside Go": {headroom.State{Use: headroom.Use{Total: 900, Go: 300}}, 100},
		"work in flight":    {headroom.State{Use: headroom.Use{Total: 900, Go: 900}, LiveHeap: 600, Work: headroom.Work{Promised: 800}}, 250},
		"over the limit":    {headroom.State{Use: headroom.Use{Total: 2000}}, 0},
	} {
		c.state.Limit = 1000
		if got := hugeBody(c.state); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

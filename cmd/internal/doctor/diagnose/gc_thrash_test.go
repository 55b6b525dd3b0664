package diagnose

import (
	"fmt"
	"strings"
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/formats"
)

func TestGCThrash(t *testing.T) {
	load := pasteSpell{6, 0.2, 4, 130}
	pasteCheck(t, []pasteCase{
		{"gctrace", pasteTrace(128, load, pasteSpell{60, 0.006, 130, 130}), "gc_thrash high"},
		{"metrics", "go_gc_gomemlimit_bytes 1.34217728e+08\ngo_gc_heap_live_bytes 1.3e+08\ngo_gc_heap_goal_bytes 1.31e+08\ngo_memory_classes_total_bytes 1.45e+08\n" +
			"go_gc_cycles_total_gc_cycles_total 4000\ngo_gc_limiter_last_enabled_gc_cycle 3998\n", "gc_thrash high"},
		{"a tight goal that is seldom met", pasteTrace(140, load, pasteSpell{30, 20, 130, 130}), "healthy medium"},
	})
}

func TestThrashSizesTheLimitByWhatIsKept(t *testing.T) {
	var log strings.Builder
	for i := 1; i <= 10; i++ {
		fmt.Fprintf(&log, "gc %d @%.1fs 44%%: 0.3+70+0.1 ms clock, 0.6+44/42/30+0.2 ms cpu, 420->787->420 MB, 420 MB goal, 0 MB stacks, 0 MB globals, 2 P\n", i, float64(i)/10)
	}
	if found := Diagnose(formats.ReadText("log", log.String())).Findings; len(found) != 1 || !strings.Contains(found[0].Summary, "of 53 MiB") {
		t.Errorf("got %+v", found)
	}
}

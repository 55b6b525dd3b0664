package diagnose

import "testing"

func TestGCThrash(t *testing.T) {
	load := pasteSpell{6, 0.2, 4, 130}
	pasteCheck(t, []pasteCase{
		{"gctrace", pasteTrace(128, load, pasteSpell{60, 0.006, 130, 130}), "gc_thrash high"},
		{"metrics", "go_gc_gomemlimit_bytes 1.34217728e+08\ngo_gc_heap_live_bytes 1.3e+08\ngo_gc_heap_goal_bytes 1.31e+08\ngo_memory_classes_total_bytes 1.45e+08\n" +
			"go_gc_cycles_total_gc_cycles_total 4000\ngo_gc_limiter_last_enabled_gc_cycle 3998\n", "gc_thrash high"},
		{"a tight goal that is seldom met", pasteTrace(140, load, pasteSpell{30, 20, 130, 130}), "healthy high"},
	})
}

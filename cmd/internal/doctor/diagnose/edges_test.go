package diagnose

import (
	"fmt"
	"strings"
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/formats"
)

// edgeCases stand on either side of the thresholds that no kept case is near. Each wants all of its findings.
func edgeCases() []pasteCase {
	stat := func(rest string) string { return usageStat("anon", 20, "file", 230) + rest }
	stall := func(percent int) string {
		return stat(fmt.Sprintf("workingset_refault_file 40000\nsome avg10=%d.00 avg60=0.00 avg300=0.00 total=9\n", percent))
	}
	outside := func(mib int) string { return pasteScrapes(pasteScrape{60, 9, 99, 4, 12, mib}) }
	count := func(n int) string { return pasteScrapes(pasteScrape{60, 9, 99, 4, n, 0}) }
	waiting := func(n int, state string) string { return pasteDump(pasteGroup{n, state, "app.ask", "app.Start"}) }
	climb := func(gap float64) string { return pasteTrace(0, pasteSpell{40, gap, 10, 400}) }
	deaths := func(gap float64) string {
		return usageKilledPod + strings.Repeat(pasteTrace(240, pasteSpell{20, gap, 4, 230}), 4)
	}
	squeezed := func(ceiling int, gap float64) string { return pasteTrace(ceiling, pasteSpell{40, gap, 100, 100}) }
	churn := func(kept int64) string { return profileHeader + profileSite(9, kept, 600, "main.render") }
	virtual := func(mib int) string { return fmt.Sprintf("PID VSZ RSS COMMAND\n7 1400000 %d api\n", mib<<10) }
	pause := func(cycles int) string {
		return usageKilledPod + pasteTrace(0, pasteSpell{24, 1, 4, 140}, pasteSpell{cycles, 1, 140, 140})
	}
	records := func(count string) string {
		return count + profileHeader + profileSite(9000, 560, 560, "main.insert") + profileSite(50_000, 22, 22, "runtime.malg")
	}
	return []pasteCase{
		{"tmpfs that leads, and is not most", usageStat("anon", 120, "file", 110, "shmem", 110), "tmpfs medium"},
		{"tmpfs far below the limit", usageStat("anon", 4, "file", 40, "shmem", 40), "healthy medium"},
		{"what a binary explains", outside(24), "healthy medium"},
		{"a pause in a climb", pause(2), "gc_headroom high"},
		{"one level collection after many", usageKilledPod + pasteTrace(0, pasteSpell{14, 1, 4, 140}, pasteSpell{1, 1, 140, 140}), "heap_growth medium"},
		{"8% more in a day", pasteTrace(0, pasteSpell{700, 120, 500, 540}), "heap_growth medium"},
		{"3% more in a day", pasteTrace(0, pasteSpell{700, 120, 500, 515}), "healthy medium"},
		{"a service at 90% of its limit", "   Main PID: 812 (relayd)\n     Memory: 1.8G (max: 2.0G available: 180.0M)\n", ""},
		{"a few records of goroutines", records(""), "heap_growth medium, goroutine_leak low"},
		{"records of goroutines that have ended", records("goroutines: 40\n"), "heap_growth medium"},
		{"a climb of 7 minutes", climb(10), "heap_growth medium"},
		{"a climb of 14 minutes", climb(21), "heap_growth high"},
		{"deaths after 40 s", deaths(2), "too_small medium"},
		{"deaths after 80 s", deaths(4), "heap_growth medium"},
		{"24 old senders", waiting(24, "chan send, 9 minutes"), "healthy medium"},
		{"48 old senders", waiting(48, "chan send, 9 minutes"), "goroutine_leak high"},
		{"senders after 1 minute", waiting(48, "chan send, 1 minutes"), "healthy medium"},
		{"senders after 3 minutes", waiting(48, "chan send, 3 minutes"), "goroutine_leak high"},
		{"senders of all ages beside a growing heap", climb(21) + pasteDump(pasteGroup{150, "chan send, 3 minutes", "app.ask", "app.Start"}, pasteGroup{150, "chan send, 13 minutes", "app.ask", "app.Start"}),
			"goroutine_leak high, heap_growth high"},
		{"150 that wait", waiting(150, "select"), "healthy medium"},
		{"7000 in a scrape", count(7000), ""},
		{"14000 in a scrape", count(14000), "goroutine_leak medium"},
		{"goroutines with 24 KiB each", profileCrowd(1700, "select", "main.job") + profileHeader + profileSite(1700, 40, 40, "main.job"), "heap_growth low"},
		{"stacks of 48 KiB", "go_goroutines 2000\ngo_memstats_heap_alloc_bytes 2e+06\ngo_memstats_stack_inuse_bytes 1e+08\ngo_memstats_sys_bytes 1.1e+08\n", "healthy medium"},
		{"a runway of 20%", squeezed(120, 0.008), "gc_thrash high"},
		{"a runway of 45%", squeezed(145, 0.008), "alloc_churn high"},
		{"a fifth of the CPU", "go_gc_heap_live_bytes 1e+08\ngo_gc_heap_goal_bytes 1.1e+08\ngo_memstats_gc_cpu_fraction 0.2\n", "gc_thrash high"},
		{"14 collections a second", pasteTrace(0, pasteSpell{200, 0.07, 3, 3}), "alloc_churn medium"},
		{"of half as much", pasteTrace(0, pasteSpell{200, 0.09, 2, 2}), "healthy medium"},
		{"a turnover of 30", churn(20), "alloc_churn medium"},
		{"a turnover of 15", profileHeader + profileSite(9, 10, 150, "regexp.Compile", "main.match"), ""},
		{"buffers of 30 sizes", profileBuffers(50), "alloc_churn medium"},
		{"buffers of 18 sizes", strings.Split(profileBuffers(150), fmt.Sprint("20: ", 20*19<<18))[0], "heap_growth medium"},
		{"a stall of 3%", stall(3), "page_cache high"},
		{"a stall of 7%", stall(7), "cache_thrash high"},
		{"read back once", stat("workingset_refault_file 65000\n"), "page_cache high"},
		{"read back twice", stat("workingset_refault_file 130000\n"), "cache_thrash medium"},
		{"7 times the resident size", virtual(195), "virtual_size medium"},
		{"4 times the resident size", virtual(340), ""},
	}
}

func TestEdges(t *testing.T) {
	for _, c := range edgeCases() {
		if got := brief(formats.ReadText("paste", c.text)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

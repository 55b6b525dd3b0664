package diagnose

import (
	"fmt"
	"strings"
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/calls"
	"github.com/headroom/headroom/cmd/internal/doctor/formats"
)

// A pasteCase is some text and its first finding: the kind, the confidence and any function.
type pasteCase struct{ name, text, want string }

func pasteCheck(t *testing.T, cases []pasteCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			found := Diagnose(formats.ReadText("paste", c.text)).Findings
			got := "nothing"
			if len(found) > 0 {
				if got = fmt.Sprint(found[0].Kind, " ", found[0].Confidence); found[0].Location != nil {
					got += " " + calls.Name(found[0].Location)
				}
			}
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

// A pasteSpell is some collections at even gaps, in seconds, over which the live heap goes evenly between two sizes in MiB.
type pasteSpell struct {
	cycles   int
	gap      float64
	from, to int
}

// pasteTrace writes the gctrace of one run, with marks of 4 ms. A goal is twice the live heap, or at most ceiling MiB.
func pasteTrace(ceiling int, spells ...pasteSpell) string {
	var text strings.Builder
	number, since, goal := 0, 0.0, 4
	for _, s := range spells {
		for i := range s.cycles {
			live := s.from + (s.to-s.from)*i/max(s.cycles-1, 1)
			number, since, goal = number+1, since+s.gap, max(goal, live)
			fmt.Fprintf(&text, "gc %d @%.3fs 1%%: 0.02+4.0+0.01 ms clock, 0.08+0.2/1.0/2.0+0.04 ms cpu, %d->%[3]d->%d MB, %[3]d MB goal, 0 MB stacks, 0 MB globals, 4 P\n",
				number, since, goal, live)
			if goal = max(2*live, 4); ceiling > 0 {
				goal = min(goal, ceiling)
			}
		}
	}
	return text.String()
}

// A pasteScrape is a process so many seconds after its start. Sizes are in MiB.
type pasteScrape struct{ second, cycles, allocated, live, goroutines, outside int }

func pasteScrapes(scrapes ...pasteScrape) string {
	var text strings.Builder
	for _, s := range scrapes {
		live, sys := float64(s.live<<20), float64((2*s.live+10)<<20)
		fmt.Fprintf(&text, `# HELP process_virtual_memory_bytes Virtual memory size in bytes.
go_gc_duration_seconds_count %d
go_goroutines %d
go_memstats_alloc_bytes_total %g
go_memstats_heap_alloc_bytes %g
go_memstats_heap_released_bytes 0
go_memstats_last_gc_time_seconds %d
go_memstats_next_gc_bytes %g
go_memstats_sys_bytes %g
process_resident_memory_bytes %g
process_start_time_seconds 1.7e+09
process_virtual_memory_bytes %g
`, s.cycles, s.goroutines, float64(s.allocated)*(1<<20), 1.4*live, 1_700_000_000+s.second, 2*live, sys,
			sys+float64(s.outside<<20), sys+float64(s.outside<<20)+1.3e9)
	}
	return text.String()
}

// pasteStatus writes /proc/PID/status of a program with so many MiB of anonymous memory.
func pasteStatus(anonymous int) string {
	return fmt.Sprintf("Name:\tapi\nPid:\t7\nVmSize:\t%d kB\nVmRSS:\t%d kB\nRssAnon:\t%d kB\nRssFile:\t6144 kB\n",
		(1600+anonymous)<<10, (6+anonymous)<<10, anonymous<<10)
}

// A pasteGroup is goroutines with one stack, each started by a goroutine of its own unless the creator is main's.
type pasteGroup struct {
	count                 int
	state, calls, creator string
}

func pasteDump(groups ...pasteGroup) string {
	var text strings.Builder
	text.WriteString("goroutine 1 [select]:\nmain.main()\n\ta.go:1 +0x1\n\n")
	id := 1
	for _, g := range groups {
		for range g.count {
			id++
			parent := 100_000 + id
			if strings.HasPrefix(g.creator, "main.") {
				parent = 1
			}
			fmt.Fprintf(&text, "goroutine %d [%s]:\n%s()\n\ta.go:10 +0x1\ncreated by %s in goroutine %d\n\ta.go:5 +0x1\n\n",
				id, g.state, strings.ReplaceAll(g.calls, " ", "()\n\ta.go:10 +0x1\n"), g.creator, parent)
		}
	}
	return text.String()
}

// pasteProfile writes the debug=1 profile of the groups, which has no states and no creators.
func pasteProfile(groups ...pasteGroup) string {
	total, text := 0, ""
	for _, g := range groups {
		total += g.count
		text += fmt.Sprintf("%d @ 0x1 0x2\n#\t0x1\t%s+0x1\ta.go:10\n\n", g.count, strings.ReplaceAll(g.calls, " ", "+0x1\ta.go:10\n#\t0x1\t"))
	}
	return fmt.Sprintf("goroutine profile: total %d\n%s", total, text)
}

// pasteFatal writes the runtime's refusal of a request, with sizes in MiB.
func pasteFatal(asked, inUse int64, calls string) string {
	return fmt.Sprintf("runtime: out of memory: cannot allocate %d-byte block (%d in use)\nfatal error: out of memory\n\ngoroutine 9 [running]:\n%s()\n\ta.go:10 +0x1\n",
		asked<<20, inUse<<20, strings.ReplaceAll(calls, " ", "()\n\ta.go:10 +0x1\n"))
}

const (
	pasteServed  = " net/http.HandlerFunc.ServeHTTP net/http.(*conn).serve"
	pasteReading = "internal/poll.runtime_pollWait net.(*conn).Read "
)

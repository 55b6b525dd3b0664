package supervise

import (
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode"

	"github.com/headroom/headroom/cgroup"
)

func TestSummary(t *testing.T) {
	asked := Plan{Limit: 100 * mib, MemoryLimit: "90MiB"}
	found := Plan{Limit: 100 * mib, Source: cgroup.V2}
	for name, c := range map[string]struct {
		plan   Plan
		result Result
		want   string
	}{
		"plain": {asked, Result{Peak: 80 * mib, Largest: Process{"app", 70 * mib}, KillsKnown: true,
			CPU: 3123 * time.Millisecond, Elapsed: 61500 * time.Millisecond}, `
peak 80 MiB, 80% of the 100 MiB limit (GOMEMLIMIT=90MiB)
largest process app, 70 MiB; CPU 3.12s in 1m2s; no OOM kill`},

		"too small to measure": {found, Result{Peak: 5 * mib, PeakIsBound: true, Largest: Process{"true", mib}}, `
peak at most 5 MiB, 5% of the cgroup's 100 MiB
largest process true; CPU 0s in 0s; OOM kills unknown`},

		"nothing known": {Plan{}, Result{}, `
peak memory unknown
CPU 0s in 0s; OOM kills unknown`},

		"over a soft limit": {asked, Result{Peak: 150 * mib, Largest: Process{"", 150 * mib}, KillsKnown: true}, `
peak 150 MiB, 150% of the 100 MiB limit (GOMEMLIMIT=90MiB)
largest process 150 MiB, name unseen; CPU 0s in 0s; no OOM kill
over the limit: GOMEMLIMIT is soft, and covers only Go's memory in each process`},

		"over only by mapped files": {asked, Result{Peak: 150 * mib, PeakFiles: 120 * mib, KillsKnown: true}, `
peak 150 MiB, 150% of the 100 MiB limit (GOMEMLIMIT=90MiB)
CPU 0s in 0s; no OOM kill
120 MiB of the peak was mapped files, which the kernel can drop`},

		"plain SIGKILL": {found, Result{Peak: 10 * mib, Signal: syscall.SIGKILL, KillsKnown: true}, `
peak 10 MiB, 10% of the cgroup's 100 MiB
CPU 0s in 0s; no OOM kill
the command was ended by signal 9 (killed)`},

		"killed for tmpfs": {found, Result{Peak: 10 * mib, CgroupPeak: 99 * mib, Signal: syscall.SIGKILL,
			KillsKnown: true, KernelKills: 1, ChildOOMKilled: true}, `
peak 10 MiB, 10% of the cgroup's 100 MiB
CPU 0s in 0s; 1 OOM kill
the cgroup reached 99 MiB, with tmpfs, kernel memory and other processes
out of memory: the kernel killed the command`},

		"grandchildren killed": {found, Result{Peak: 99 * mib, Largest: Process{"\x1b[2J", 90 * mib},
			KillsKnown: true, KernelKills: 2, KernelVictims: []Process{{"a\nb", 80 * mib}, {"sh", mib}}}, `
peak 99 MiB, 99% of the cgroup's 100 MiB
largest process "\x1b[2J", 90 MiB; CPU 0s in 0s; 2 OOM kills
out of memory: the kernel killed 2 processes in the command's cgroup, probably "a\nb"`},
	} {
		if got := "\n" + joinNotes(c.plan.Summary(c.result)); got != c.want {
			t.Errorf("%s: got%s\nwant%s", name, got, c.want)
		}
	}
}

func FuzzQuoteIfOdd(f *testing.F) {
	for _, seed := range []string{"app", "größe", "\x1b]0;x\a", "\x9b2J", "\u009b", "a\rb", "\u202e", "\xe6\x97"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		got := QuoteUnprintable(name)
		if got != strings.ToValidUTF8(got, "") || strings.ContainsFunc(got, func(r rune) bool { return unicode.In(r, unicode.C) }) {
			t.Errorf("QuoteUnprintable(%q) = %q", name, got)
		}
	})
}

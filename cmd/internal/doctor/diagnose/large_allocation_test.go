package diagnose

import (
	"fmt"
	"testing"
)

func TestLargeAllocation(t *testing.T) {
	profileCheck(t, LargeAllocation, []profileCase{
		{"a whole body", profileHeader + profileSite(1, 300, 300, "io.ReadAll", "main.put"), "high main.put"},
		{"many objects", profileHeader + profileSite(300, 300, 300, "io.ReadAll", "main.put"), ""},
		{"a small one", profileHeader + profileSite(1, 8, 8, "io.ReadAll", "main.put"), ""},
	})
}

func TestLargeAllocationInPastes(t *testing.T) {
	const stack = "\n\ngoroutine 7 [running]:\nmain.decode(0x1)\n\ta.go:9 +0x1\n"
	unsure := func(size string) string {
		return "fatal error: runtime: out of memory\n\ngoroutine 7 [running]:\nruntime.(*mcache).allocLarge(0x0?, " + size + ", 0x1)\n" +
			"\tmcache.go:9 +0x1\nruntime.mallocgc(0x1000000000?, 0x4a0?, 0x1?)\n\tmalloc.go:9 +0x1\nmain.decode(0x1)\n\ta.go:9 +0x1\n"
	}
	model := func(allocated int64) string {
		return profileHeader + profileSite(1, 200, 200, "os.ReadFile", "main.main") + profileSite(9, 2, allocated, "main.serve")
	}
	pasteCheck(t, []pasteCase{
		{"a body under ulimit", "ulimit -v 2500000\n" + pasteFatal(400, 900, "io.ReadAll main.put"), "large_allocation high main.put"},
		{"the size only as an argument", "fatal error: runtime: out of memory\n\ngoroutine 7 [running]:\nruntime.mallocgc(0x1000000000, 0x4a0, 0x1)\n" +
			"\tmalloc.go:9 +0x1\nmain.decode(0x1)\n\ta.go:9 +0x1\n", "large_allocation high main.decode"},
		{"two unsure arguments that agree", unsure("0x1000000000?"), "large_allocation high main.decode"},
		{"and two that do not", unsure("0x2000000000?"), "address_space medium"},
		{"a length out of range", "panic: runtime error: makeslice: len out of range" + stack, "large_allocation medium main.decode"},
		{"a stack overflow", "fatal error: stack overflow" + stack, "large_allocation medium main.decode"},
		{"some other panic", "panic: assignment to entry in nil map" + stack, "nothing"},
		{"a table made at the start", profileHeader + profileSite(1, 200, 200, "main.newFilter", "main.main"), "heap_growth low main.newFilter"},
		{"a file that is read once", model(10) + model(90), "healthy medium"},
	})
}

func TestALibrarysTornCallIsNotTakenForTheUsers(t *testing.T) {
	const head = "runtime: out of memory: cannot allocate 287762808832-byte block (3899392 in use)\nfatal error: out of memory\n\ngoroutine 17 [running]:\n"
	for _, root := range []string{"", "/usr/local/go/src/"} {
		library := "runtime.(*mcache).allocLarge(0x1?, 0x42fffb7dd0, 0x1)\n\t" + root + "runtime/mcache.go:259 +0x18d\n" +
			"bytes.(*Buffer).grow(0x1, 0x2)\n\t" + root + "bytes/buffer.go:154 +0x13d\n" +
			"encoding/json.Marshal({0x1, 0x2})\n\t" + root + "encoding/json/encode.go:209 +0xb9\n"
		const user = "app/series.Resample(...)\n\t/src/internal/series/series.go:16\nmain.main()\n\t/src/internal/domain/main.go:9 +0x1\n"
		var cases []pasteCase
		for i := range len(library) {
			torn := library[:i] + "2026/01/02 03:04:05 GET /healthz 200\n" + library[i:]
			cases = append(cases, pasteCase{fmt.Sprint(len(root), "+", i), head + torn + user, "large_allocation high series.Resample"})
		}
		pasteCheck(t, cases)
	}
}

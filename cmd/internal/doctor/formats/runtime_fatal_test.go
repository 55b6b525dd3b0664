package formats

import (
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

const fatalSample = `fatal error: runtime: out of memory

runtime stack:
runtime.sysMapOS(0xc000400000, 0x80400000)
	runtime/mem_linux.go:167 +0x11b

goroutine 1 [running]:
runtime.mallocgc(0x80000001, 0x4f6ca0, 0x1)
	runtime/malloc.go:1156 +0xd3 fp=0xc000084ea8 sp=0xc000084e78 pc=0x47c393
main.(*T).load(...)
	app/main.go:16

goroutine 2 [sleep]:
main.other()
`

func TestFatalStack(t *testing.T) {
	facts, _ := parse(openFatal, fatalSample)
	f := facts.Fatals[0]
	if f.Asked.Value != 0x80000001 || f.Narrow || len(f.Stack) != 2 || f.Stack[1] != (evidence.Frame{Function: "main.(*T).load", File: "app/main.go", Line: 16}) {
		t.Errorf("got %+v", f)
	}
}

func TestFatalWordings(t *testing.T) {
	const absent = -1
	for text, asked := range map[string]int64{
		"runtime: out of memory: cannot allocate 4096-byte block (9 in use)\nfatal error: out of memory": 4096,
		"runtime: VirtualAlloc of 8192 bytes failed with errno=1455\nfatal error: out of memory":         8192,
		"fatal error: out of memory\ngoroutine 1 [running]:\nruntime.mallocgc(0xc000012345?, 0x0, 0x1)":  0,
		"fatal error: out of memory allocating heap arena map":                                           0,
		"fatal error: runtime: cannot allocate memory":                                                   0,
		"fatal error: failed to reserve page summary memory":                                             0,
		"runtime/cgo: pthread_create failed: Resource temporarily unavailable":                           0,
		"fatal error: concurrent map writes":                                                             absent,
		"sqlite: out of memory":                                                                          absent,
	} {
		facts, found := parse(openFatal, text)
		if found != (asked != absent) || found && (len(facts.Fatals) != 1 || facts.Fatals[0].Asked.Value != asked) {
			t.Errorf("%q gives %+v", text, facts.Fatals)
		}
	}
}

func FuzzFatal(f *testing.F) { fuzzParser(f, openFatal, fatalSample) }

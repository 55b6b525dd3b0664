package heapreport

import (
	"bytes"
	"errors"
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/pprof/profile"
	"pgregory.net/rapid"

	"github.com/headroom/headroom/cmd/internal/inspect"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
)

const mib = 1 << 20

// held makes a holder from a path whose steps are joined by " -> ".
func held(path string, bytes int64) inspect.Holder {
	h := inspect.Holder{Path: path, Root: "global", Bytes: bytes, Objects: bytes / 1024, AllocatedAt: []inspect.Site{}}
	for name := range strings.SplitSeq(path, " -> ") {
		h.Steps = append(h.Steps, inspect.Step{Name: name})
	}
	return h
}

func reportOf(holders ...inspect.Holder) *inspect.Report {
	r := &inspect.Report{GoVersion: "go1.26.8", Holders: append([]inspect.Holder{}, holders...)}
	for _, h := range holders {
		r.LiveBytes, r.Objects = r.LiveBytes+h.Bytes, r.Objects+h.Objects
	}
	return r
}

func shop() *inspect.Report {
	decode := inspect.Frame{Function: "example.com/shop/wire.Decode", File: "/src/shop/wire/decode.go", Line: 18}
	serve := inspect.Frame{Function: "main.serve", File: "/src/shop/main.go", Line: 30}
	store, children := held("main.server -> store -> byToken", 400*mib), held("main.server -> ctx -> children", 80*mib)
	store.Type, store.Count, store.Unit = "map[string]*example.com/shop/auth.Session", 1_100_000, "entries"
	store.Location = &inspect.Frame{Function: "example.com/shop/auth.(*Store).Remember", File: "/src/shop/auth/store.go", Line: 41}
	store.AllocatedAt = []inspect.Site{{Frame: decode, Bytes: 376 * mib}, {Frame: serve, Bytes: mib}}
	children.What, children.Cure = "contexts that were never cancelled", "Call the cancel function when the work is done."
	r := reportOf(store, children, held("main.templates", 19*mib), held("main.flags", mib))
	r.Sites = store.AllocatedAt
	r.Goroutines = []inspect.Goroutines{{Count: 2000, State: "select", Location: &decode, CreatedBy: &serve, StackBytes: 16 * mib}}
	r.Profile = &inspect.Profile{Rate: 512 << 10, Allocations: []inspect.Allocation{{Stack: inspect.Stack{decode, serve}, Size: 64, InUseBytes: 376 * mib}}}
	return r
}

func ExampleHeap_WriteText() {
	_ = Heap{Report: shop(), PID: 7}.WriteText(os.Stdout, tty.Style{})
	// Output:
	// 400 MiB, 80% of the live heap, is held by main.server -> store -> byToken
	//
	//   Holder     map[string]*auth.Session
	//              1,100,000 entries, with 400 MiB in 409,600 objects
	//   Added at   auth/store.go:41, in auth.(*Store).Remember
	//   Allocated  wire/decode.go:18, in wire.Decode (94%)
	//
	// Also: 80 MiB, 16% of the live heap, is held by main.server -> ctx -> children
	//
	//   Holder     contexts that were never cancelled
	//              80 MiB in 81,920 objects
	//   Fix        Call the cancel function when the work is done.
	//
	// Holders
	//   480 MiB  96%  main.server
	//   400 MiB  80%  ├─ store -> byToken  map[string]*auth.Session
	//                 │    added at auth/store.go:41
	//    80 MiB  16%  └─ ctx -> children
	//    19 MiB   4%  main.templates
	//     1 MiB  <1%  smaller holders
	//
	// Allocated at (sampled)
	//   376 MiB  wire/decode.go:18, in wire.Decode
	//
	// Goroutines
	//     2,000  select at wire/decode.go:18, in wire.Decode
	//              started at shop/main.go:30
	//
	//   Process    The live heap is 500 MiB in 512,000 objects.
	//              Stacks take 16 MiB, for 2,000 goroutines.
	//              PID 7: go1.26.8, not paused.
	//   Next       To tell a leak from a cache, see what grows:
	//                headroom heap --json 7 >before.json
	//                headroom heap --since before.json 7
}

func ExampleCompare() {
	now := shop()
	before := reportOf(held("main.server -> store -> byToken", 3*mib), held("main.server -> ctx -> children", 79*mib), held("main.templates", 19*mib))
	_ = Heap{Report: now, Growth: Compare(before, now), PID: 7}.WriteText(os.Stdout, tty.Style{})
	// Output:
	// +397 MiB, 99% of the growth, is held by main.server -> store -> byToken
	//
	//   Holder     map[string]*auth.Session
	//              1,100,000 entries, with 400 MiB in 409,600 objects, up from 3 MiB
	//   Added at   auth/store.go:41, in auth.(*Store).Remember
	//   Allocated  wire/decode.go:18, in wire.Decode (94%)
	//
	// Holders that grew, and their size now
	//  +397 MiB   400 MiB  main.server -> store -> byToken  map[string]*auth.Session
	//                        added at auth/store.go:41
	//    +2 MiB    81 MiB  smaller holders
	//
	// Allocated at (sampled)
	//  +376 MiB  wire/decode.go:18, in wire.Decode
	//
	// Goroutines
	//    +2,000  select at wire/decode.go:18, in wire.Decode
	//              started at shop/main.go:30
	//
	//   Process    The live heap is 500 MiB in 512,000 objects, and was 101 MiB.
	//              Stacks take 16 MiB, for 2,000 goroutines.
	//              PID 7: go1.26.8, not paused.
}

// named gives every name in a report that text.
func named(name string, depth int) *inspect.Report {
	at := inspect.Frame{Function: name, File: name, Line: 1}
	var holders []inspect.Holder
	for i := range depth {
		h := held(strings.Repeat(name+" -> ", i)+name, 100*mib)
		h.Type, h.What, h.Cure, h.Count, h.Unit, h.SharedBy = name, name, name, 2, name, []string{name}
		h.Location, h.AllocatedAt = &at, []inspect.Site{{Frame: at, Bytes: mib}}
		holders = append(holders, h)
	}
	r := reportOf(holders...)
	r.GoVersion, r.Program.Package, r.Notes, r.Sites = name, name, []string{name}, []inspect.Site{{Frame: at, Bytes: mib}}
	r.Goroutines = []inspect.Goroutines{{Count: 1, State: name, Location: &at, CreatedBy: &at, Stack: inspect.Stack{at}}}
	return r
}

var colours = regexp.MustCompile("\x1b\\[(0|1|2|36)m")

func TestTextFitsTheTerminalAndControlsNothing(t *testing.T) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "40"), flag.Set("rapid.nofailfile", "true")); err != nil {
		t.Fatal(err)
	}
	parts := []string{"main.", "example.com/a/b.", " ", strings.Repeat("Long", 30), "\x1b[2J", "\r\n", "\u202e", "\xff", "é"}
	rapid.Check(t, func(t *rapid.T) {
		name := strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 0, 8).Draw(t, "name"), "")
		h := Heap{Report: named(name, rapid.IntRange(0, 16).Draw(t, "depth")), PID: 4194304, Code: func(inspect.Frame) string { return name }}
		if rapid.Bool().Draw(t, "since") {
			h.Growth = Compare(named(name+"x", 2), h.Report)
		}
		width := rapid.SampledFrom([]int{60, 80, 120}).Draw(t, "width")
		var out strings.Builder
		if err := h.WriteText(&out, tty.Style{Width: width, Colour: true}); err != nil {
			t.Fatal(err)
		}
		for line := range strings.SplitSeq(colours.ReplaceAllString(out.String(), ""), "\n") {
			if ansi.StringWidth(line) > width || tty.Safe(line) != line {
				t.Fatalf("at %d columns: %q", width, line)
			}
		}
	})
}

func TestNamesAddNoMarkupToThePage(t *testing.T) {
	tags := func(name string) int {
		var out strings.Builder
		now := named(name, 3)
		if err := (Heap{Report: now, Growth: Compare(named(name, 1), now), Code: func(inspect.Frame) string { return name }}).WritePage(&out); err != nil {
			t.Fatal(err)
		}
		return strings.Count(out.String(), "<")
	}
	if got, want := tags(`"><img src=x onerror=alert(1)><!--`), tags("plain"); got != want {
		t.Errorf("names add %d tags", got-want)
	}
}

func TestTheProfileHasHoldersAndAllocations(t *testing.T) {
	var out bytes.Buffer
	if err := (Heap{Report: shop()}).WriteProfile(&out); err != nil {
		t.Fatal(err)
	}
	if !strings.HasPrefix(out.String(), ProfileFile.Opening) {
		t.Errorf("it opens with %q, so it would not be replaced", out.Bytes()[:30])
	}
	p, err := profile.Parse(&out)
	if err != nil {
		t.Fatal(err)
	}
	for view, want := range map[string]struct {
		leaf         string
		bytes, total int64
	}{
		"":            {"main.server -> store -> byToken", 400 * mib, 500 * mib},
		"inuse_space": {"example.com/shop/wire.Decode", 376 * mib, 376 * mib},
	} {
		column, err := p.SampleIndexByName(view)
		if err != nil {
			t.Fatal(err)
		}
		flat, total := map[string]int64{}, int64(0)
		for _, sample := range p.Sample {
			flat[sample.Location[0].Line[0].Function.Name] += sample.Value[column]
			total += sample.Value[column]
		}
		if flat[want.leaf] != want.bytes || total != want.total {
			t.Errorf("view %q has %v, want %v", view, flat, want)
		}
	}
}

func TestTheAnswerIsWhereMostMemoryIs(t *testing.T) {
	spread := reportOf(held("main.big", 20*mib), held("main.head -> a", 15*mib), held("main.head -> b", 15*mib), held("main.head -> c", 15*mib))
	native := shop()
	native.Figures = &inspect.Figures{Mapped: 600 * mib}
	seen := held("http.mux -> s -> seen", 20*mib)
	seen.Name, seen.Steps[1].Type = "main.Service.seen", "*main.Service"
	for want, h := range map[string]Heap{
		"is held by main.Service.seen\n":                                {Report: reportOf(seen)},
		"  Path       http.mux -> s -> seen\n":                          {Report: reportOf(seen)},
		"is held in parts of main.Service\n":                            {Report: reportOf(seen, held("http.mux -> s -> a", 15*mib), held("http.mux -> s -> b", 15*mib))},
		"45 MiB, 69% of the live heap, is held in parts of main.head\n": {Report: spread},
		"outside Go, in cgo or mmap: at least 700 MiB":                  {Report: native, Anonymous: 1300 * mib},
		"No holder grew":       {Report: shop(), Growth: Compare(shop(), shop())},
		"No holder stands out": {Report: reportOf()},
	} {
		var out strings.Builder
		if err := h.WriteText(&out, tty.Style{}); err != nil || !strings.Contains(out.String(), want) {
			t.Errorf("it lacks %q (%v):\n%s", want, err, &out)
		}
	}
}

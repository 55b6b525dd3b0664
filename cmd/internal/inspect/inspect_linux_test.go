//go:build amd64 || arm64

package inspect_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/headroom/headroom/cmd/internal/inspect"
)

const strip = "-ldflags=-s -w"

func TestPlanted(t *testing.T) {
	for name, b := range map[string]build{"DWARF": {}, "stripped": {flags: []string{strip}}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			checkAll(t, b)
		})
	}
}

func checkAll(t *testing.T, b build) {
	binary := b.make(t)
	p := start(t, binary)
	if err := os.Remove(binary); err != nil { // as an upgrade would
		t.Fatal(err)
	}
	p.Close()
	p.Process = must(inspect.Open(p.cmd.Process.Pid))(t)
	p.check(t)
}

func (p *planted) check(t *testing.T) {
	t.Run("figures", p.checkFigures)
	t.Run("holders", p.checkHolders)
	t.Run("profile", p.checkProfile)
	t.Run("goroutines", p.checkGoroutines)
}

// Go samples nothing in a program that cannot write a profile. Its code must then tell the line.
func TestLocationsWithoutSamples(t *testing.T) {
	t.Parallel()
	start(t, build{flags: []string{strip}}.make(t), unsampled).checkLocations(t)
}

const unsampled = "PLANTED_UNSAMPLED=1"

func (p *planted) checkLocations(t *testing.T) {
	report := must(p.Heap(t.Context(), inspect.Options{}))(t)
	var unknown []string
	for name := range holders {
		if h, line := p.find(report, name), lineOf(t, name); line != 0 && h.Location == nil {
			unknown = append(unknown, name)
		} else if line != 0 && h.Location.Line != line {
			t.Errorf("%s: the location is %v, want line %d", name, h.Location, line)
		}
	}
	if len(unknown) > 0 || !strings.Contains(strings.Join(report.Notes, ""), "does not sample") || len(report.Sites) > 0 {
		t.Errorf("no location for %v, the notes are %q, and the sites %v", unknown, report.Notes, report.Sites)
	}
}

func TestAGoroutineAtWorkDoesNotShareAGlobal(t *testing.T) {
	t.Parallel()
	p := start(t, build{}.make(t), "GOMAXPROCS=1")
	p.ask(t, "spin", new(int))
	report := must(p.Heap(t.Context(), inspect.Options{}))(t)
	if h := p.find(report, "map"); h.Root != "global" || !near(h.Bytes, p.Sizes["map"], 0.03) {
		t.Errorf("the map is %+v", h)
	}
}

func near(got, want int64, share float64) bool {
	return math.Abs(float64(got-want)) <= share*float64(want)
}

func (p *planted) checkFigures(t *testing.T) {
	p.ask(t, "stats", p)
	f, stats := must(p.Figures())(t), &p.Stats
	for name, pair := range map[string][2]int64{
		"GCPercent": {int64(f.GCPercent), 150}, "MemoryLimit": {f.MemoryLimit, 3 << 30}, "Goal": {f.Goal, int64(stats.NextGC)},
		"Collections": {f.Collections, int64(stats.NumGC)}, "ForcedCollections": {f.ForcedCollections, int64(stats.NumForcedGC)},
		"LastCollection": {f.LastCollection.UnixNano(), int64(stats.LastGC)}, "Paused": {int64(f.Paused), int64(stats.PauseTotalNs)},
		"Goroutines": {int64(f.Goroutines), int64(p.Goroutines)}, "Processors": {int64(f.Processors), int64(p.Processors)},
		"MemProfileRate's address": {int64(p.Controls().MemProfileRate), int64(p.ProfileRate)},
	} {
		if pair[0] != pair[1] {
			t.Errorf("%s is %d, want %d", name, pair[0], pair[1])
		}
	}
	if p.Controls().StopTheWorld == 0 || !p.MayStopTheWorld() {
		t.Error("a hard limit could not be turned on")
	}
	for name, pair := range map[string][2]int64{
		"Live": {f.Live, int64(stats.HeapAlloc)}, "HeapInUse": {f.HeapInUse, int64(stats.HeapInuse)}, "Stacks": {f.Stacks, int64(stats.StackInuse)},
		"Allocated": {f.Allocated, int64(stats.TotalAlloc)}, "Mapped": {f.Mapped + f.Released, int64(stats.Sys)},
	} {
		if !near(pair[0], pair[1], 0.06) {
			t.Errorf("%s is %d, want about %d", name, pair[0], pair[1])
		}
	}
}

// holders has each planted holder's path with DWARF, and what its path and type must have when stripped.
var holders = map[string]struct{ path, stripped, root, kind string }{
	"map":        {"main.store.byToken", `main\.Store\.byToken map\[string\]\*main\.session`, "global", ""},
	"slice":      {"main.store.events", `main\.Store\.events \[\]main\.event`, "global", ""},
	"context":    {"main.server.ctx -> children", `main\.Server\.ctx -> children`, "global", "context_children"},
	"list":       {"main.head", `plants\.go:\d+\) \*main\.node`, "global", ""},
	"lru":        {"main.recent.items and order", `main\.LRU\.items and order`, "global", ""},
	"shards":     {"main.table.shards[].rows", `main\.Sharded\.shards\[\]\.rows`, "global", ""},
	"interface":  {"main.sink -> main.memorySink.kept", `main\.memorySink\.kept`, "global", ""},
	"closure":    {"main.record -> main.newRecorder.func1 -> ", `main\.newRecorder\.func1 -> map\[string\]int`, "global", ""},
	"sync.Map":   {"main.registry", `plants\.go:\d+\) sync\.Map$`, "global", ""},
	"channel":    {"main.queue", `plants\.go:\d+\) chan \[\]byte`, "global", "channel_buffer"},
	"pinned":     {"main.prefixes", `plants\.go:\d+\) \[\]\[\]byte`, "global", "pinned_array"},
	"shared":     {"shared by main.left and main.right", `^shared by global used by main.*\[1024\]byte`, "shared", ""},
	"atomic":     {"main.config.routes", `main\.Config\.routes`, "global", ""},
	"callback":   {"flag.Usage -> ", `main\.Service\.seen`, "global", ""},
	"buffer":     {"main.output.buf", `plants\.go:\d+\) \[\]byte`, "global", ""},
	"literal":    {"main.journal.lines", `plants\.go:\d+\)( -> main\.Journal\.lines| -> \[\]\S+)? \[\](string|\?)`, "global", ""},
	"timers":     {"timers that call main.", `^timers that call main\.\w`, "runtime", "timers"},
	"goroutines": {"goroutine main.worker", `^goroutine main\.worker`, "goroutine", "goroutines"},
	"local":      {"goroutine main.collector -> totals", `^goroutine main\.collector -> map\[int\]\*main\.event`, "goroutine", ""},

	"twin map":       {"main.index.offsets", `main\.Index\.offsets`, "global", ""},
	"twin sync.Map":  {"main.index.all", `main\.Index\.all`, "global", ""},
	"generic":        {"main.index.large.items", `main\.Index\.large\.items`, "global", ""},
	"twin context":   {"main.index.probes -> children", `main\.Index\.probes -> children`, "global", "context_children"},
	"heavy contexts": {"main.index.jobs -> children", `main\.Index\.jobs -> children`, "global", "context_children"},
	"twin timers":    {"timers that call main.(*lease).expire", `^timers that call main\.\(\*lease\)\.expire`, "runtime", "timers"},
	"long list":      {"main.index.history", `main\.Index\.history`, "global", ""},
}

func (p *planted) find(report *inspect.Report, name string) inspect.Holder {
	i := slices.IndexFunc(report.Holders, func(h inspect.Holder) bool {
		return report.Program.HasDWARF && strings.HasPrefix(h.Path, holders[name].path) && (name != "timers" || !strings.Contains(h.Path, "lease")) ||
			!report.Program.HasDWARF && regexp.MustCompile(holders[name].stripped).MatchString(h.Path+" "+h.Type)
	})
	if i < 0 {
		return inspect.Holder{}
	}
	return report.Holders[i]
}

func (p *planted) checkHolders(t *testing.T) {
	report := must(p.Heap(t.Context(), inspect.Options{}))(t)
	worst, sum := 0.0, int64(0)
	for name, want := range holders {
		h := p.find(report, name)
		if !near(h.Bytes, p.Sizes[name], 0.03) || h.Root != want.root || h.Kind != want.kind || len(h.AllocatedAt) == 0 {
			t.Errorf("%s: want %d bytes and %+v, got %+v", name, p.Sizes[name], want, h)
		}
		if line := lineOf(t, name); line != 0 && (h.Location == nil || h.Location.Line != line) {
			t.Errorf("%s: the location is %v, want line %d", name, h.Location, line)
		}
		worst = max(worst, math.Abs(float64(h.Bytes)/float64(p.Sizes[name])-1))
	}
	if h := p.find(report, "callback"); cmp.Or(h.Name, h.Path) != "main.Service.seen" {
		t.Errorf("%s is named %q", h.Path, h.Name)
	}
	if h := p.find(report, "map"); report.Program.HasDWARF && h.Name != "" {
		t.Errorf("%s, which begins at the user's variable, is named %q", h.Path, h.Name)
	}
	t.Logf("%s: the worst holder is off by %.2f%%", report.GoVersion, 100*worst)
	for _, h := range report.Holders {
		if sum += h.Bytes; t.Failed() {
			t.Log(h.Bytes, h.Path, h.Type)
		}
	}
	if sum != report.LiveBytes || !near(sum, report.Figures.Live, 0.005) || report.PausedSeconds != 0 {
		t.Errorf("the holders have %d bytes of %d, the collector marked %d, and the pause was %v", sum, report.LiveBytes, report.Figures.Live, report.PausedSeconds)
	}
	if all := fmt.Sprintf("%s %+v %+v", must(json.Marshal(report))(t), report, report.Profile); strings.Contains(all, secret[:7]) {
		t.Error("the report has a value from the heap")
	}
}

func (p *planted) page(t *testing.T, name string) *profile.Profile {
	var page []byte
	p.ask(t, name, &page)
	return must(profile.ParseData(page))(t)
}

// spell writes a stack as pprof has it.
func spell(sample *profile.Sample) (text string) {
	for _, location := range sample.Location {
		for _, line := range location.Line {
			text += fmt.Sprintf("%s:%d ", line.Function.Filename, line.Line)
		}
	}
	return text
}

func spellOurs(stack inspect.Stack) (text string) {
	for _, frame := range stack {
		text += fmt.Sprintf("%s:%d ", frame.File, frame.Line)
	}
	return text
}

func compare[V comparable](t *testing.T, got, want map[string]V) {
	t.Helper()
	if len(want) < 2 || !maps.Equal(got, want) {
		same := maps.Clone(got)
		maps.DeleteFunc(got, func(key string, value V) bool { return want[key] == value })
		maps.DeleteFunc(want, func(key string, value V) bool { return same[key] == value })
		t.Errorf("we differ from pprof:\n got %v\nwant %v", got, want)
	}
}

func (p *planted) checkProfile(t *testing.T) {
	got, want := map[string][4]int64{}, map[string][4]int64{}
	add := func(to map[string][4]int64, key string, values ...int64) {
		sum := to[key]
		for i, value := range values {
			sum[i] += value
		}
		if sum != [4]int64{} {
			to[key] = sum
		}
	}
	for _, sample := range p.page(t, "heap").Sample {
		add(want, spell(sample), sample.Value...)
	}
	for _, a := range must(p.Profile())(t).Allocations {
		add(got, spellOurs(a.Stack), a.AllocObjects, a.AllocBytes, a.InUseObjects, a.InUseBytes)
	}
	compare(t, got, want)
}

func (p *planted) checkGoroutines(t *testing.T) {
	got, want := map[string]int64{}, map[string]int64{}
	for _, sample := range p.page(t, "goroutine").Sample {
		if stack := spell(sample); !strings.Contains(stack, "/main.go:") { // main is writing the page
			want[stack] += sample.Value[0]
		}
	}
	groups := must(p.Process.Goroutines())(t)
	for _, g := range groups {
		if g.CreatedBy != nil {
			got[spellOurs(g.Stack)] += int64(g.Count)
		}
	}
	compare(t, got, want)
	if g := groups[0]; g.State != "chan receive" || g.Location.Line != lineOf(t, "goroutines") || !strings.HasSuffix(g.CreatedBy.File, "plants.go") || g.StackBytes < 2048*500 {
		t.Errorf("the largest group is %+v", g)
	}
}

func BenchmarkFigures(b *testing.B) {
	p := start(b, build{flags: []string{strip}}.make(b))
	for b.Loop() {
		must(p.Figures())(b)
	}
}

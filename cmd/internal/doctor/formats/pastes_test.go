package formats

import (
	"expvar"
	"fmt"
	"strings"
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/unwrap"
)

const (
	tracesSample = "Type: inuse_space\n-----------+---------\n     bytes:  20kB\n      78MB   app/relay.Enqueue (inline)\n             main.main\n-----------+---------\n"
	listSample   = "Total: 100MB\nROUTINE ======================== app/relay.Enqueue in app/relay/r.go\n      78MB       78MB (flat, cum) 78% of Total\n" +
		"         .          .     13:func Enqueue() {\n       1MB        1MB     14:\tm := new(message)\n      77MB       77MB     15:\tq <- make([]byte, n)\n"
	eventsSample = "container oom 4be1 (image=app, name=app)\ncontainer die 4be1 (exitCode=137, name=app)\ncontainer die 77aa (exitCode=0, name=job)\n"
	dfSample     = "Filesystem Size Used Avail Use% Mounted on\noverlay 96G 31G 66G 32% /\ntmpfs 7.8G 902M 6.9G 12% /tmp\nshm 64M 0 64M 0% /dev/shm\n"
	pmapSample   = "0000000000400000 11240 7000 0 r-x-- app\n000000c000000000 24576 21000 21000 rw--- [ anon ]\ntotal kB 2412300 570000 563000\n"
	countSample  = "goroutines: 4211\n48213\tgoroutine\ngoroutine 7 [select]:\n"
)

func TestPprofTracesAndList(t *testing.T) {
	for text, want := range map[string]string{
		tracesSample: "78 of 78: [{app/relay.Enqueue  0} {main.main  0}]",
		listSample:   "78 of 100: [{app/relay.Enqueue app/relay/r.go 15}]",
	} {
		facts, _ := parse(openPprofTraces, text)
		if heap := facts.Heaps[0]; fmt.Sprintf("%d of %d: %v", heap.Sites[0].InUse>>20, heap.InUse.Value>>20, heap.Sites[0].Stack) != want {
			t.Errorf("got %+v, want %s", heap, want)
		}
	}
}

func TestDockerEvents(t *testing.T) {
	facts, _ := parse(openDockerEvents, eventsSample)
	if c := facts.Containers; len(c) != 3 || !c[1].OOMKilled || c[1].Finished || c[2].OOMKilled || !c[2].Finished {
		t.Errorf("got %+v", c)
	}
}

func TestDF(t *testing.T) {
	if facts, _ := parse(openDF, dfSample); facts.Containers[0].VolumeUse.Value != 902<<20 {
		t.Errorf("got %+v", facts.Containers)
	}
	if _, found := parse(openDF, "Filesystem Inodes IUsed IFree IUse% Mounted on\ntmpfs 999999 700000 299999 70% /tmp\n"); found {
		t.Error("inodes were read as bytes")
	}
}

func TestPmap(t *testing.T) {
	facts, _ := parse(openPmap, pmapSample)
	if p := facts.Processes; len(p) != 1 || p[0].Anonymous.Value != 563000<<10 || p[0].GoHeap.Value != 21000<<10 {
		t.Errorf("got %+v", p)
	}
}

func TestGoroutineCounts(t *testing.T) {
	facts, _ := parse(openGoroutineCount, countSample)
	if c := facts.Counts; len(c) != 2 || c[0].Goroutines.Value != 4211 || c[1].Goroutines.Value != 48213 {
		t.Errorf("got %+v", c)
	}
}

func TestMemStatsUnderOtherNames(t *testing.T) {
	for _, text := range []string{
		`{"heap_alloc":52428800,"sys":104857600,"num_gc":7}`, "heapAllocMB=50 sysMB=100 numGC=7", `alloc_mib="50" sys_kb=102400 gc_cycles=7`,
	} {
		if r := ReadText("log", text).Runtime; len(r) != 1 || r[0].HeapAlloc.Value != 50<<20 || r[0].Sys.Value != 100<<20 || r[0].Cycles.Value != 7 {
			t.Errorf("%s gives %+v", text, r)
		}
	}
}

func TestWhatFollowsALongLog(t *testing.T) {
	log := strings.Repeat("level=info msg=served\n", 2*unwrap.Opening)
	const row = "  812 app  20   0 1274312  61440   9000 S   1.2   0.7  41:03.22 depot\n"
	if facts := ReadText("paste", log+"The container has a 512Mi limit.\n"+row); len(facts.Limits) != 1 || len(facts.Processes) != 1 {
		t.Errorf("got %+v", facts)
	}
	if facts := ReadText("paste", log+"level=warn msg=over the limit of 512Mi\n"); len(facts.Limits) != 0 {
		t.Errorf("a log's own line gave %+v", facts.Limits)
	}
}

func TestPodWithTwoContainersInJSON(t *testing.T) {
	item := func(name, rest string) string {
		return "    {\n      \"name\": \"" + name + "\",\n" + rest + "    },\n"
	}
	limit := func(size string) string {
		return "      \"resources\": {\n        \"limits\": {\n          \"memory\": \"" + size + "\"\n        }\n      }\n"
	}
	facts := ReadText("pod.json", "  \"containers\": [\n"+item("app", limit("512Mi"))+item("logs", limit("64Mi"))+"  ],\n  \"containerStatuses\": [\n"+
		item("app", "      \"lastState\": {\n        \"reason\": \"OOMKilled\"\n      },\n      \"restartCount\": 3\n")+item("logs", "      \"restartCount\": 0\n")+"  ]\n")
	if c := facts.Containers; len(c) != 2 || c[0].Name != "app" || !c[0].OOMKilled || c[1].OOMKilled || facts.Limits[0].Bytes != 512<<20 {
		t.Errorf("got %+v and %+v", c, facts.Limits)
	}
}

func FuzzPprofTraces(f *testing.F)    { fuzzParser(f, openPprofTraces, tracesSample, listSample) }
func FuzzDockerEvents(f *testing.F)   { fuzzParser(f, openDockerEvents, eventsSample) }
func FuzzDF(f *testing.F)             { fuzzParser(f, openDF, dfSample) }
func FuzzPmap(f *testing.F)           { fuzzParser(f, openPmap, pmapSample) }
func FuzzGoroutineCount(f *testing.F) { fuzzParser(f, openGoroutineCount, countSample) }

func TestOneLongLineIsRejoined(t *testing.T) {
	page := `"memstats": ` + expvar.Get("memstats").String()
	want := ReadText("vars", "{\n"+page+"\n}\n").Runtime[0]
	for _, width := range []int{80, 120, 211} {
		var wrapped strings.Builder
		for i := 0; i < len(page); i += width {
			wrapped.WriteString(page[i:min(i+width, len(page))] + "\n")
		}
		got := ReadText("vars", "{\n"+wrapped.String()+"}\n").Runtime
		if len(got) != 1 || got[0].HeapAlloc != want.HeapAlloc || got[0].NextGC != want.NextGC || got[0].Cycles != want.Cycles {
			t.Errorf("at %d columns: got %+v", width, got)
		}
	}
}

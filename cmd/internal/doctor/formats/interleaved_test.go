package formats

import (
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/unwrap"
)

// A bar stands between two of the runtime's writes.
const tornFatal = `runtime: out of memory: cannot allocate |287762808832|-byte block (|3899392| in use)|
fatal error: |out of memory|

goroutine |17| gp=|0x3dfda170c000| m=|3| [|running|]:
runtime.(*mcache).allocLarge|(|0x1|?|, |0x42fffb7dd0|, |0x1|)
	|runtime/mcache.go|:|259| +|0x18d| fp=|0x3dfda1687938| sp=|0x3dfda16878e8|
example.net/app/series.Resample|(...)
	|/src/series/series.go|:|16|
created by |net/http.(*Server).Serve| in goroutine |1|
	|net/http/server.go|:|3464| +|0x485|
`

func tornFacts(t *testing.T, text string) any {
	facts := ReadText("log", strings.ReplaceAll(text, "|", ""))
	if len(facts.Fatals) != 1 || len(facts.Goroutines) != 1 || len(facts.Goroutines[0].Groups) != 1 {
		t.Fatalf("%d errors and %d dumps in\n%s", len(facts.Fatals), len(facts.Goroutines), text)
	}
	fatal, group := facts.Fatals[0], facts.Goroutines[0].Groups[0]
	return []any{fatal.Message, fatal.Asked.Value, fatal.InUse.Value, fatal.Stack, group.Stack, group.CreatedBy}
}

func TestARecordBetweenTheRuntimesWritesChangesNothing(t *testing.T) {
	want := tornFacts(t, tornFatal)
	for _, record := range []string{
		"2026/01/02 03:04:05 GET /healthz 200\n",
		"time=2026-01-02T03:04:05.678Z level=INFO msg=served\n",
		`{"level":"info","ts":1767323045.678,"msg":"served"}` + "\n",
		"ts=2026-01-02T03:04:05Z caller=main.go:12 msg=served\n",
		"2026-01-02T03:04:05.678Z\tINFO\tapp/main.go:12\tserved\n",
		"I0102 03:04:05.678901       1 server.go:12] served\n",
	} {
		for _, bar := range regexp.MustCompile(`\|`).FindAllStringIndex(tornFatal, -1) {
			text := tornFatal[:bar[0]] + record + tornFatal[bar[1]:]
			if got := tornFacts(t, text); !reflect.DeepEqual(got, want) {
				t.Fatalf("got %v, want %v, from\n%s", got, want, text)
			}
		}
	}
}

func TestAWholeRecordInATracebackTakesNoLineWithIt(t *testing.T) {
	want := tornFacts(t, tornFatal)
	for _, record := range []string{"level=info ts=2026-01-02T03:04:05Z msg=served", `served request {"took":"1s","a":1}`, "[app] 2026/01/02 03:04:05 served", "t=2026-01-02T03:04:05Z", "info[2026-01-02T03:04:05Z] served"} {
		if got := tornFacts(t, strings.Replace(tornFatal, "example.net", record+"\nexample.net", 1)); !reflect.DeepEqual(got, want) {
			t.Errorf("after %s: got %v, want %v", record, got, want)
		}
	}
}

func TestAHeadingOrAFolderWithATimeIsNotTorn(t *testing.T) {
	want := tornFacts(t, tornFatal)
	if got := tornFacts(t, strings.Replace(tornFatal, "goroutine |17", "goroutine dump at 2026-01-02T03:04:05Z\ngoroutine 17", 1)); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	for text, file := range map[string]string{
		"/builds/2026-01-02T03:04:05/a.go:6 +0x1": "/builds/2026-01-02T03:04:05/a.go",
		"/app/a.go:6   <-- here":                  "/app/a.go",
		"/app/a.go:6[GIN] 03:04:05 | 200":         "/app/a.go",
	} {
		got := ReadText("log", "fatal error: out of memory\n\ngoroutine 1 [running]:\nmain.get(…)\n\t"+text+"\n").Fatals[0].Stack
		if want := (evidence.Stack{{Function: "main.get", File: file, Line: 6}}); !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func FuzzInterleavedLinesLoseNoByte(f *testing.F) {
	f.Add(strings.ReplaceAll(tornFatal, "|", "2026/01/02 03:04:05 served\n"))
	f.Fuzz(func(t *testing.T, text string) {
		lost := 0
		rejoined := deinterleaver{emit: func(l *unwrap.Line) { lost -= len(l.Text) }}
		for each := range strings.SplitSeq(text, "\n") {
			lost += len(each)
			rejoined.line(&unwrap.Line{Text: []byte(each)})
		}
		if rejoined.flush(); lost != 0 {
			t.Errorf("%d bytes are lost", lost)
		}
	})
}

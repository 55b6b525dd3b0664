package recording

import (
	"bytes"
	"log/slog"
	"reflect"
	"strings"
	"testing"
	"time"
)

func leaked() *Timeline {
	t := &Timeline{Header: Header{Started: epoch}}
	for i := range int64(10) {
		t.Samples = append(t.Samples, *using(time.Duration(i+1)*time.Second, (i+1)*10*mib))
	}
	t.Sites = []Site{{10 * time.Second, HeapFile, 40 * mib, mib, "io.ReadAll /go/io.go:1 from main.(*T[...]).save C:/my app/sävé.go:2"}}
	t.Processes = []Process{{10 * time.Second, 9, "a worker", 20 * mib}}
	return t
}

func readSummary(log string) *Timeline {
	var r SummaryReader
	for line := range strings.Lines(log) {
		r.Read(line, 1)
	}
	return r.Timeline
}

func TestASummaryReadsTheSameThroughAnyHandler(t *testing.T) {
	var text, json bytes.Buffer
	for _, line := range leaked().Summary() {
		slog.New(slog.NewTextHandler(&text, nil)).Warn(line, "app", "a; b")
		slog.New(slog.NewJSONHandler(&json, nil)).Warn(line, "app", "a; b")
	}
	for _, log := range []string{text.String(), json.String(), strings.Join(leaked().Summary(), "\r\n")} {
		got, want := readSummary(log), leaked()
		if got == nil || !got.Died() || !got.Started.Equal(epoch) || len(got.Samples) != summaryMoments || got.Samples[4].Go != 100*mib ||
			!reflect.DeepEqual(got.Sites, want.Sites) || !reflect.DeepEqual(got.Processes, want.Processes) {
			t.Errorf("got %+v from\n%s", got, log)
		}
	}
	if got := leaked().Sites[0].Calls()[1]; got != (Call{"main.(*T[...]).save", "C:/my app/sävé.go", 2}) {
		t.Errorf("got %+v", got)
	}
}

func TestACalmEndGetsOneLineAndNoVerdict(t *testing.T) {
	calm := leaked()
	calm.Samples = calm.Samples[:3]
	if lines := calm.Summary(); len(lines) != 1 || readSummary(lines[0]) != nil {
		t.Errorf("got %q", lines)
	}
}

func TestASummaryHoldsNoControlCharacter(t *testing.T) {
	timeline := leaked()
	timeline.Processes[0].Name = "a\x1b[2J\nheadroom: snapshot: \""
	if all := strings.Join(timeline.Summary(), ""); strings.ContainsAny(all, "\x1b\n\"") {
		t.Errorf("got %q", all)
	}
}

func FuzzSummaryReader(f *testing.F) {
	f.Add(strings.Join(leaked().Summary(), "\n"))
	f.Fuzz(func(t *testing.T, log string) {
		if got := readSummary(log); got != nil && len(got.Summary()) == 0 {
			t.Error("a summary with no figures was kept")
		}
	})
}

package recording

import (
	"bytes"
	"errors"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"
)

// whole has every field of every record, each with a value of its own.
func whole() *Timeline {
	var s Sample
	for i, field := 0, reflect.ValueOf(&s).Elem(); i < field.NumField(); i++ {
		field.Field(i).SetInt(int64(i+1) * 1000)
	}
	return &Timeline{
		Header:      Header{Started: epoch, Program: "a \"b\"\n\xff", PID: 7, Go: "go1.26.0", Outside: true},
		Samples:     []Sample{s, {Time: time.Second, GCPercent: -1}},
		Collections: []Collection{{time.Second, 2, 3, 4, true}},
		Events:      []Event{{time.Second, "pressure", "pressure is high"}},
		Processes:   []Process{{time.Second, 9, "ffmpeg", 10}},
		Sites:       []Site{{time.Second, HeapFile, 11, 12, "io.ReadAll /go/io.go:1 from main.save /my app/save.go:2"}},
		Holders: []Holder{{time.Second, 20, true, 13, 14, "main.cache -> byKey", "global", "map[string]int", true, 15, "entries", "kind", "what", "cure",
			"main.put /app/put.go:3", [3]Allocation{{16, "main.a /a.go:4"}, {17, "main.b /b.go:5"}, {18, "main.c /c.go:6"}}, "main.a /a.go:4 from main.main /m.go:7", "main.Cache.byKey"}},
		End: &End{2 * time.Second, 137, true, true},
	}
}

func encode(t *Timeline) []byte {
	var c codec
	var text []byte
	for _, r := range []Record{&t.Header, &t.Samples[0], &t.Samples[1], &t.Collections[0], &t.Events[0], &t.Processes[0], &t.Sites[0], &t.Holders[0], t.End} {
		text = c.appendLine(text, r)
	}
	return text
}

// The fixture is never rewritten: what a release has stored must open in every later one.
func TestVersion1Opens(t *testing.T) {
	text, err := os.ReadFile("testdata/version1.txt")
	must(t, err)
	want := whole()
	want.Samples[0].KernelCache, want.Holders = 0, nil // the fixture is older than those
	for name, variant := range map[string][]byte{
		"as written": text,
		"CRLF":       bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n")),
		"BOM":        append([]byte("\ufeff"), text...),
		"no last LF": bytes.TrimSpace(text),
	} {
		got, err := Read(bytes.NewReader(variant))
		if err != nil || !reflect.DeepEqual(got, want) || !Matches(variant) {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}

// Nor is this one, which has what was added to version 1 later.
func TestVersion1WithHoldersOpens(t *testing.T) {
	text, err := os.ReadFile("testdata/version1-holders.txt")
	must(t, err)
	want := whole()
	want.Holders[0].Name = "" // the fixture is older than that
	if got, err := Read(bytes.NewReader(text)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestEveryFieldIsWritten(t *testing.T) {
	if got, err := Read(bytes.NewReader(encode(whole()))); err != nil || !reflect.DeepEqual(got, whole()) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func count(t *Timeline) int {
	n := len(t.Samples) + len(t.Collections) + len(t.Events) + len(t.Processes) + len(t.Sites) + len(t.Holders)
	if t.End != nil {
		n++
	}
	return n
}

func TestACutAtAnyByteKeepsEveryWholeLine(t *testing.T) {
	text := encode(whole())
	for cut := bytes.IndexByte(text, '\n'); cut < len(text); cut++ {
		got, err := Read(bytes.NewReader(text[:cut]))
		want := bytes.Count(text[:cut+1], []byte("\n")) - 1
		torn := text[cut] != '\n' && text[cut-1] != '\n'
		if err != nil || count(got) != want || torn != (len(got.Damage) > 0) {
			t.Fatalf("cut at %d: %+v, %v; want %d records", cut, got, err, want)
		}
	}
}

func TestADamagedByteCostsOnlyItsLinesAndIsNamed(t *testing.T) {
	text := encode(whole())
	for i := range len(text) - 1 {
		spoiled := bytes.Clone(text)
		spoiled[i] = '#'
		got, err := Read(bytes.NewReader(spoiled))
		if err != nil || count(got) < count(whole())-2 || len(got.Damage) == 0 || !Matches(spoiled) {
			t.Fatalf("byte %d: %+v, %v", i, got, err)
		}
	}
}

func TestANewerVersionIsRefused(t *testing.T) {
	_, err := Read(strings.NewReader("headroom-recording 2 whatever it may hold\n" + string(encode(whole()))))
	if newer, ok := errors.AsType[*NewerError](err); !ok || newer.Version != 2 {
		t.Errorf("got %v", err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(encode(whole()))
	f.Fuzz(func(t *testing.T, text []byte) {
		// With right checksums, so that the fuzzer gets past them.
		var sealed []byte
		for line := range bytes.Lines(text) {
			sealed = seal(append(sealed, line[:max(len(line)-10, 0)]...), len(sealed))
		}
		for _, text := range [][]byte{text, sealed} {
			if timeline, err := Read(bytes.NewReader(text)); err == nil {
				if focus := timeline.Focus(); focus >= len(timeline.Samples) {
					t.Errorf("the focus is %d", focus)
				}
				timeline.Summary()
			}
			if thinned := downsample(bytes.Clone(text), time.Hour, 1); len(thinned) > len(text) {
				t.Error("thinning made it longer")
			}
		}
	})
}

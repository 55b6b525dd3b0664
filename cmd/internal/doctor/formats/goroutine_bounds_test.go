package formats

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/pprof/profile"
)

func TestRecordsWithDistinctStacksAreAllCounted(t *testing.T) {
	const records, depth = 30_000, 12
	var dump, goroutines, heap strings.Builder
	function := &profile.Function{ID: 1, Name: "main.wait", Filename: "a.go"}
	proto := &profile.Profile{SampleType: []*profile.ValueType{{Type: "inuse_space", Unit: "bytes"}}, Function: []*profile.Function{function}}
	for i := range records {
		proto.Location = append(proto.Location, &profile.Location{ID: uint64(i + 1), Line: []profile.Line{{Function: function, Line: int64(i)}}})
	}
	for i := range records {
		fmt.Fprintf(&dump, "goroutine %d [select]:\nmain.wait()\n\ta.go:1 +0x1\n", i+2)
		goroutines.WriteString("1 @ 0x1\n#\t0x1\tmain.wait+0x1\ta.go:1\n")
		heap.WriteString("1: 64 [1: 64] @ 0x1\n#\t0x1\tmain.wait+0x1\ta.go:1\n")
		sample := &profile.Sample{Value: []int64{1}, Location: proto.Location[:1:1]}
		for line := i; line < i+depth; line++ {
			const step, file = "example.com/app/internal/walk.step", "/src/example.com/app/internal/walk/walk.go"
			fmt.Fprintf(&dump, "%s()\n\t%s:%d +0x1\n", step, file, line)
			fmt.Fprintf(io.MultiWriter(&goroutines, &heap), "#\t0x1\t%s+0x1\t%s:%d\n", step, file, line)
			sample.Location = append(sample.Location, proto.Location[line%records])
		}
		proto.Sample = append(proto.Sample, sample)
	}
	var encoded strings.Builder
	proto.WriteUncompressed(&encoded)
	for name, text := range map[string]string{"debug=2": dump.String(), "debug=1": goroutines.String()} {
		counted, got := 0, ReadText(name, text).Goroutines[0]
		for _, g := range got.Groups {
			counted += g.Count
		}
		if counted != records || len(got.Groups) == records {
			t.Errorf("%s: %d groups have %d", name, len(got.Groups), counted)
		}
	}
	for name, text := range map[string]string{"heap, debug=1": heap.String(), "heap, protobuf": encoded.String()} {
		counted, got := int64(0), ReadText(name, text).Heaps[0]
		for _, site := range got.Sites {
			counted += site.InUse
		}
		if counted != got.InUse.Value || counted < records || len(got.Sites) == records {
			t.Errorf("%s: %d sites have %d of %d", name, len(got.Sites), counted, got.InUse.Value)
		}
	}
}

func TestTheFirstAndLatestOfManyLargeProfilesAreKept(t *testing.T) {
	got := thinProfiles([]int{1, 2, 3, 4, 5}, func(int) int { return profileMaxAll / 3 })
	if !slices.Equal(got, []int{1, 4, 5}) {
		t.Errorf("got %v", got)
	}
}

// The sample was captured with Go 1.27.3: a goroutineleak profile, and then a dump in which three goroutines have labels.
func TestLabelsAfterTheBracketAreLeftOut(t *testing.T) {
	text, err := os.ReadFile("testdata/go1.27-labels.txt")
	if err != nil {
		t.Fatal(err)
	}
	dumps, labelled := ReadText("dump", string(text)).Goroutines, 0
	for _, dump := range dumps {
		for _, g := range dump.Groups {
			if g.State == "chan receive" && g.Stack[0].Function == "main.work" {
				labelled += g.Count
			}
		}
	}
	if all := fmt.Sprint(dumps); labelled != 3 || strings.Contains(all, "hunter2") || strings.Contains(all, "::1") {
		t.Errorf("got %s", all)
	}
}

package formats

import (
	"bytes"
	"compress/gzip"
	"io"
	"runtime/pprof"
	"strings"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

func protoOfSelf(name string) string {
	var data bytes.Buffer
	pprof.Lookup(name).WriteTo(&data, 0)
	unpacked, _ := gzip.NewReader(&data)
	text, _ := io.ReadAll(unpacked)
	return string(text)
}

func protoOfCPU() []byte {
	var data bytes.Buffer
	(&profile.Profile{SampleType: []*profile.ValueType{{Type: "cpu", Unit: "nanoseconds"}}}).WriteUncompressed(&data)
	return data.Bytes()
}

func TestProtoProfiles(t *testing.T) {
	if facts := ReadText("p", protoOfSelf("allocs")); len(facts.Heaps) != 1 || facts.Heaps[0].Diff {
		t.Errorf("allocs gives %+v", facts.Sources)
	}
	if facts := ReadText("p", protoOfSelf("goroutine")); len(facts.Goroutines) != 1 || facts.Goroutines[0].Total == 0 {
		t.Errorf("goroutine gives %+v", facts.Sources)
	}
	for want, data := range map[string]string{
		"CPU profile":   string(protoOfCPU()),
		"mutex profile": protoOfSelf("mutex"),
		"over 16 MiB":   string(protoOfCPU()) + strings.Repeat("\x48\x01", MaxProfile/2),
	} {
		if facts := ReadText("p", data); facts.Usable() || !strings.Contains(facts.Sources[0].Problem, want) {
			t.Errorf("got %+v, want %q", facts.Sources, want)
		}
	}
}

func FuzzProtoProfile(f *testing.F) {
	for _, name := range []string{"heap", "goroutine"} {
		p, err := profile.ParseData([]byte(protoOfSelf(name)))
		if err != nil {
			f.Fatal(err)
		}
		var data bytes.Buffer
		p.WriteUncompressed(&data)
		f.Add(data.Bytes())
	}
	f.Fuzz(func(_ *testing.T, data []byte) {
		protoMatches(data)
		protoRead(new(evidence.Facts), "p", bytes.NewReader(data))
	})
}

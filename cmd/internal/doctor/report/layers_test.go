package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/headroom/headroom/internal/recording"
)

func TestLayersNameOnlyWhatTheSampleTells(t *testing.T) {
	for _, c := range []struct {
		sample recording.Sample
		want   string
	}{
		{recording.Sample{Go: 100, Native: 7, Kernel: 1, Cache: 50, Heap: 80, Live: 50, Stacks: 5},
			"live heap 50; stacks 5; new or garbage 30; free heap and runtime 15; outside Go 7; kernel 1"},
		{recording.Sample{Go: 100, Others: 9}, "Go 100; other processes 9"},
		{recording.Sample{Go: 100, Live: 40}, "live heap 40; garbage and runtime 60"},
		{recording.Sample{Go: 100, Unsplit: 3, Heap: 80}, "heap, live and garbage 80; free heap and runtime 20; rest of RSS 3"},
		{recording.Sample{Go: 80, Heap: 80, Allocated: 80}, "new or garbage 80"},
		{recording.Sample{Go: 30, Heap: 900, Live: 900}, "live heap 30"},
		{recording.Sample{Unsplit: 100, Heap: 80, Live: 50}, "the program 100"},
		{recording.Sample{Heap: 80, Live: 50, Stacks: 5}, "live heap 50; stacks 5; new or garbage 30"},
		{recording.Sample{Go: -1, Heap: -1, Tmpfs: -1}, ""},
	} {
		var got []string
		for _, layer := range Layers(c.sample) {
			if layer.Bytes != 0 {
				got = append(got, fmt.Sprint(layer.Name, " ", layer.Bytes))
			}
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%+v: got %q, want %q", c.sample, got, c.want)
		}
	}
}

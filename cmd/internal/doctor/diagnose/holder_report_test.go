package diagnose

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/formats"
	"github.com/headroom/headroom/cmd/internal/doctor/input"
	"github.com/headroom/headroom/cmd/internal/inspect"
	"github.com/headroom/headroom/internal/recording"
)

func TestARecordedLeakOfRequestsGetsTheDevelopersCureToo(t *testing.T) {
	dir := t.TempDir()
	w, err := recording.Create(dir, recording.Header{Started: time.Now(), Program: "shop", PID: 7, Go: "go1.26", Outside: true}, 0)
	if err != nil {
		t.Fatal(err)
	}
	for step := int64(1); step <= 20; step++ {
		at, live := time.Duration(step)*time.Second, 6*step<<20
		w.Add(&recording.Sample{Time: at, Limit: 128 << 20, Go: live + 7<<20, Live: live, Goal: live + 4<<20, Cycles: step, MemoryLimit: 115 << 20},
			&recording.Holder{Time: at, Live: live, Bytes: live, Path: "main.orders", Root: "global", Location: "main.put /put.go:3",
				Allocated: [3]recording.Allocation{{Bytes: live, Call: "main.decode /a.go:4"}}, Stack: "main.decode /a.go:4 from net/http.(*conn).serve /server.go:9"})
	}
	if err := w.Close(&recording.End{Time: 20 * time.Second, Status: 137, Gone: true, OOMKilled: true}); err != nil {
		t.Fatal(err)
	}
	if _, f := readRecording(t, input.Options{}, dir); !strings.Contains(f.Fix, "Remove from the holder") || !strings.Contains(f.Fix, "setting") {
		t.Errorf("got %+v", f)
	}
}

func TestASavedReportKeepsAHoldersNameAndCure(t *testing.T) {
	saved, err := json.Marshal(inspect.Report{GoVersion: "go1.26", LiveBytes: 900 << 20, Holders: []inspect.Holder{
		{Path: "other globals", Root: "global", Bytes: 500 << 20, Rest: true},
		{Path: "http.DefaultServeMux -> main.Log.lines", Name: "main.Log.lines", Root: "global", Bytes: 400 << 20, Count: 7, Unit: "elements", Kind: "pinned_array", Cure: "Clone it."},
	}})
	if err != nil {
		t.Fatal(err)
	}
	f := firstOf(formats.ReadText("heap.json", string(saved)))
	if !strings.Contains(f.Summary, "held by main.Log.lines") || !strings.Contains(f.Fix, "Clone it.") || f.Holder.Count != 7 {
		t.Errorf("got %+v", f)
	}
}

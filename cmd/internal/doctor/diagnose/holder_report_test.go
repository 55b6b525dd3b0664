package diagnose

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/formats"
	"github.com/headroom/headroom/cmd/internal/inspect"
)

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

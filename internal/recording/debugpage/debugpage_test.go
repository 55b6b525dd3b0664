package debugpage

import (
	"fmt"
	"reflect"
	"testing"
	"time"
)

func ExampleDecode() {
	page, ok := Decode([]byte(`{"format": "headroom-debug-1", "pressure": "high", "go_bytes": 4096, "added_later": [1]}`))
	fmt.Println(ok, page.Sample.Pressure, page.Sample.Use())
	// Output: true 1 4096
}

func TestEveryFigureOfASampleArrives(t *testing.T) {
	sent := Page{Started: time.Unix(1e9, 0).UTC(), Governor: "on"}
	for i, fields := 0, reflect.ValueOf(&sent.Sample).Elem(); i < fields.NumField(); i++ {
		fields.Field(i).SetInt(int64(100 + i))
	}
	// The reader keeps its own time, and a program knows which of its memory is Go's.
	sent.Sample.Time, sent.Sample.Unsplit, sent.Sample.Pressure, sent.Sample.GCPercent = 0, 0, 2, -1
	text, err := sent.Encode()
	if got, ok := Decode(text); err != nil || !ok || got != sent {
		t.Errorf("got %+v, %v, %v\nwant %+v", got, ok, err, sent)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(`{"format": "headroom-debug-1", "go_bytes": 9223372036854775807, "native_bytes": 9223372036854775807}`)
	f.Add(`{"format": "headroom-debug-1", "go_bytes": -5, "started": 3, "limit_bytes": "x"}`)
	f.Add(`{"memstats": {}}`)
	f.Add(`null`)
	f.Fuzz(func(t *testing.T, text string) {
		if page, ok := Decode([]byte(text)); page.Sample.Use() < 0 || ok && len(text) < len(format) {
			t.Errorf("got %+v, %v", page, ok)
		}
	})
}

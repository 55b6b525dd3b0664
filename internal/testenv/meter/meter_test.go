package meter

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"testing"
)

func Example() {
	var out strings.Builder
	m := Start(&out)
	m.SawPressure(High)
	m.SawPressure(Normal)
	if err := m.Finish(nil); err != nil {
		fmt.Println(err)
	}
	report, err := LastReport(out.String())
	fmt.Println(report.Done, report.Pressure, err)
	// Output: true high <nil>
}

func TestOnlyTheTimedPartCounts(t *testing.T) {
	var out strings.Builder
	m := Start(&out)
	runtime.GC()
	m.RestartClock()
	runtime.GC()
	m.StopClock()
	runtime.GC()
	wrong := errors.New("wrong result")
	if err := m.Finish(wrong); !errors.Is(err, wrong) {
		t.Errorf("Finish returned %v", err)
	}
	if got, err := LastReport(out.String()); err != nil || got.Collections != 1 || got.Done {
		t.Errorf("got %+v, %v; want one collection, and not done", got, err)
	}
}

func TestLastReportPassesOverATornLine(t *testing.T) {
	want := Report{Peak: 2}
	got, err := LastReport(Report{Peak: 1}.line() + "other\n" + want.line() + `report {"do`)
	if !reflect.DeepEqual(got, want) || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := LastReport("other\n"); !errors.Is(err, ErrNoReport) {
		t.Errorf("with no report: %v", err)
	}
}

func FuzzLastReport(f *testing.F) {
	f.Add(Report{Done: true, Wall: 5, Pressure: Critical}.line())
	f.Add("report {\n")
	f.Fuzz(func(t *testing.T, output string) {
		r, err := LastReport(output)
		if err != nil {
			return
		}
		if again, err := LastReport(r.line()); !reflect.DeepEqual(again, r) || err != nil {
			t.Errorf("%+v read back as %+v, %v", r, again, err)
		}
	})
}

package diagnose

import (
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/input"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/recording"
)

// diagnoseOutside records ten seconds from outside. The sample at each percent of them has its sizes in MiB.
func diagnoseOutside(t *testing.T, pid int, settings string, killed bool, at func(percent int64) recording.Sample) []Finding {
	t.Helper()
	dir := t.TempDir()
	w, err := recording.Create(dir, recording.Header{Started: time.Now(), Program: "app", PID: pid, Go: "go1.26", Outside: true}, 0)
	if err != nil {
		t.Fatal(err)
	}
	records := []recording.Record{&recording.Event{Kind: "settings", Text: settings}}
	for percent := int64(1); percent <= 100; percent++ {
		s := at(percent)
		s.Time, s.Limit = time.Duration(percent)*100*time.Millisecond, 128
		for _, size := range []*int64{&s.Refaulted, &s.Limit, &s.Go, &s.Native, &s.Heap, &s.Live, &s.Goal, &s.Stacks, &s.Mapped} {
			*size *= bytesize.MiB
		}
		records = append(records, &s)
	}
	if err := w.Add(records...); err != nil {
		t.Fatal(err)
	}
	if err := w.Close(&recording.End{Time: 10 * time.Second, Status: -1, Gone: true, OOMKilled: killed}); err != nil {
		t.Fatal(err)
	}
	facts, _ := readRecording(t, input.Options{}, dir)
	return append(Diagnose(facts).Findings, Finding{})
}

func TestKillsRecordedFromOutside(t *testing.T) {
	type sample = recording.Sample
	arenas := func(p int64) sample { return sample{Go: 26 + p} }
	traced := func(p, live, stacks int64) sample {
		return sample{Go: 26 + p, Live: live, Goal: live + stacks + 1, Stacks: stacks, Cycles: p * p / 10}
	}
	// In the last moments, the binary is read back again and again.
	stalling := func(p int64, s sample) sample {
		s.Refaulted = max(p-95, 0) * 100
		return s
	}
	for name, c := range map[string]struct {
		settings string
		at       func(int64) sample
		want     Kind
	}{
		"past GOMEMLIMIT":  {"GOMEMLIMIT=111MiB", func(p int64) sample { return stalling(p, arenas(p)) }, HeapGrowth},
		"below GOMEMLIMIT": {"GOMEMLIMIT=1GiB", arenas, OOMKill},
		"GOMEMLIMIT off":   {"GOMEMLIMIT=off", arenas, OOMKill},
		"cgo":              {"GOMEMLIMIT=16MiB", func(p int64) sample { return sample{Go: 26, Native: p} }, OffHeap},
		"small stacks":     {"GOMEMLIMIT=111MiB", func(p int64) sample { return stalling(p, traced(p, 1+p*3/10, p/9)) }, GoroutineLeak},
		"deep stacks":      {"GOMEMLIMIT=111MiB", func(p int64) sample { return traced(p, 2, p*3/4) }, GoroutineLeak},
		"objects":          {"GOMEMLIMIT=111MiB", func(p int64) sample { return traced(p, 15+p, 0) }, HeapGrowth},
		"a leak that hangs": {"GOMEMLIMIT=111MiB", func(p int64) sample {
			return sample{Go: 30 + 3*min(p, 32), Live: 10 + 3*min(p, 32), Goal: 20 + 6*min(p, 32), Cycles: min(p, 32), Refaulted: max(p-32, 0) * 100}
		}, HeapGrowth},
		"objects with a pool": {"GOMEMLIMIT=111MiB", func(p int64) sample { return traced(p, p*8/10+1, min(p, 4)) }, HeapGrowth},
	} {
		if got := diagnoseOutside(t, 7, c.settings, true, c.at)[0]; got.Kind != c.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestAURLAloneCannotVouchForAProgramThatEnded(t *testing.T) {
	calm := func(p int64) recording.Sample {
		return recording.Sample{Go: 10, Mapped: 10, Heap: 3, Goal: 4, Goroutines: 5, Cycles: p / 5}
	}
	for pid, want := range map[int]bool{0: true, 7: false} {
		found := diagnoseOutside(t, pid, "GOGC=100", false, calm)
		if found[0].Kind != Healthy || found[0].Confidence == High || strings.Contains(found[0].Fix, "memory outside Go") != want {
			t.Errorf("PID %d: got %+v", pid, found)
		}
	}
}

package formats

import (
	"encoding/json"
	"fmt"
	"runtime"
	"testing"
	"time"
)

func TestMemStatsLayouts(t *testing.T) {
	m := runtime.MemStats{TotalAlloc: 90 << 20, Sys: 30 << 20, HeapAlloc: 10 << 20, HeapSys: 20 << 20, NumGC: 12, GCCPUFraction: 0.25}
	for i := range 12 {
		m.PauseEnd[i] = 1.7e18 + uint64(i)*1e9
	}
	compact, _ := json.Marshal(m)
	indented, _ := json.MarshalIndent(m, "", "  ")
	for name, text := range map[string]string{
		"expvar": `"memstats": ` + string(compact), "indented": string(indented), "%+v": fmt.Sprintf("%+v", m),
	} {
		facts, _ := parse(openMemStats, text+"\n"+text)
		if len(facts.Runtime) != 2 {
			t.Errorf("%s: got %d readings", name, len(facts.Runtime))
			continue
		}
		r := facts.Runtime[1]
		if r.Sys.Value != 30<<20 || r.HeapAlloc.Value != 10<<20 || r.GCShare.Value != 250_000 || r.RecentGap.Round(time.Millisecond) != time.Second {
			t.Errorf("%s: got %+v", name, r)
		}
	}
}

func TestMemStatsUnits(t *testing.T) {
	facts, found := parse(openMemStats, "Alloc = 10 MiB\tTotalAlloc = 90 MiB\tSys = 30 MiB\tNumGC = 12")
	if !found || facts.Runtime[0].Sys.Value != 30<<20 || facts.Runtime[0].HeapAlloc.Value != 10<<20 {
		t.Errorf("got %+v", facts.Runtime)
	}
	if _, found := parse(openMemStats, "HeapAlloc=10 Sys=30"); found {
		t.Error("figures in an unknown unit are taken for bytes")
	}
}

func FuzzMemStats(f *testing.F) {
	fuzzParser(f, openMemStats, "# TotalAlloc = 327995584\n# Sys = 336775512\n# Stack = 294912 / 294912\n# PauseEnd = [1 0]")
}

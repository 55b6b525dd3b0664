package formats

import (
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

const (
	meminfoSample     = "MemTotal: 1048576 kB\nMemFree: 1024 kB\nBuffers: 1024 kB\nCached: 4096 kB\nShmem: 2048 kB\n"
	meminfoFreeSample = "  total used free shared buff/cache available\nMem: 1.0Gi 900Mi 1Mi 2Mi 5Mi 0B\n"
)

func TestMeminfo(t *testing.T) {
	for _, text := range []string{meminfoSample, meminfoFreeSample, "$ free -m\n total used free shared buff/cache available\nMem: 1024 900 1 2 5 0\n"} {
		facts, _ := parse(openMeminfo, text)
		h := facts.Hosts[0]
		wantFigures(t, []evidence.Figure{h.Total, h.Free, h.Cache, h.Tmpfs}, 1024*mib, mib, 3*mib, 2*mib)
	}
	wantLimit(t, openMeminfo, "MiB Mem :   1024.0 total,  200.1 free,  500.0 used,  323.9 buff/cache", 1024*mib, evidence.HostLimit)
}

func FuzzMeminfo(f *testing.F) { fuzzParser(f, openMeminfo, meminfoSample, meminfoFreeSample) }

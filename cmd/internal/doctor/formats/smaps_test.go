package formats

import (
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

const smapsSample = `01000000-01400000 rw-p 00000000 00:00 0    [heap]
Size: 4096 kB
Rss: 1024 kB
Anonymous: 1024 kB
c000000000-c000400000 rw-p 00000000 00:00 0
Size: 4096 kB
Rss: 2048 kB
Anonymous: 2048 kB
AnonHugePages: 2048 kB
7f0000000000-7f0000400000 r--s 00000000 08:01 12  /data/db
Size: 4096 kB
Rss: 4096 kB
Anonymous: 0 kB
00400000-7ffffb7e3000 ---p 00000000 00:00 0   [rollup]
Rss: 8192 kB
`

func TestSmaps(t *testing.T) {
	facts, _ := parse(openSmaps, smapsSample)
	p := facts.Processes[0]
	wantFigures(t, []evidence.Figure{p.Virtual, p.Resident, p.CHeap, p.GoHeap, p.HugePages, p.File, facts.Processes[1].Resident},
		12*mib, 7*mib, mib, 2*mib, 2*mib, 4*mib, 8*mib)
}

func FuzzSmaps(f *testing.F) { fuzzParser(f, openSmaps, smapsSample) }

func TestSmapsWithARandomHeap(t *testing.T) {
	facts, _ := parse(openSmaps, "3c15e000000-3c15f000000 rw-p 00000000 00:00 0\nRss: 10 kB\n"+
		"7f4f00000000-7f4f03ffb000 rw-p 00000000 00:00 0\nRss: 200 kB\n7f4f1d3dc000-7f4f1dbdc000 rw-p 00000000 00:00 0\nRss: 3 kB\n")
	if p := facts.Processes[0]; p.GoHeap.Value != 10<<10 || p.CHeap.Value != 200<<10 || p.Resident.Value != 213<<10 {
		t.Errorf("got %+v", p)
	}
}

// On arm64 the random address has 47 bits, one more than on amd64, and the kernel hands out addresses from 48.
func TestSmapsWithAHighHeapOnARM(t *testing.T) {
	facts, _ := parse(openSmaps, "5c15e0000000-5c15e1000000 rw-p 00000000 00:00 0\nRss: 10 kB\n"+
		"ffff80000000-ffff83ffb000 rw-p 00000000 00:00 0\nRss: 200 kB\n")
	if p := facts.Processes[0]; p.GoHeap.Value != 10<<10 || p.CHeap.Value != 200<<10 {
		t.Errorf("got %+v", p)
	}
}

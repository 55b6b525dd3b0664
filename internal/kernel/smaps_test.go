package kernel

import (
	"bufio"
	"strings"
	"testing"
)

func TestAMappingThatGrowsWhileItIsReadCountsOnce(t *testing.T) {
	const smaps = `c000000000-c000400000 rw-p 00000000 00:00 0
Anonymous:          4096 kB
c000000000-c000800000 rw-p 00000000 00:00 0
Anonymous:          4100 kB
c000800000-c004000000 ---p 00000000 00:00 0
Anonymous:             0 kB
`
	var got []Region
	err := scanRegions(bufio.NewReader(strings.NewReader(smaps)), func(r Region) bool { got = append(got, r); return true })
	if err != nil || len(got) != 1 || got[0].End != 0xc004000000 || got[0].Anonymous != 4<<20 || got[0].Writable != 8<<20 {
		t.Errorf("got %+v, %v", got, err)
	}
}

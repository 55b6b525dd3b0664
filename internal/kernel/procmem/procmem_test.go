package procmem

import (
	"bufio"
	"fmt"
	"strings"
	"testing"

	"github.com/headroom/headroom/internal/kernel/kernelfile"
)

func ExampleReadStatus() {
	file, err := kernelfile.Open("testdata/status")
	if err != nil {
		fmt.Println(err)
		return
	}
	defer file.Close()
	fmt.Println(ReadStatus(file))
	// Output: {4096 2048 1024 14336 0} <nil>
}

// The file name is longer than the buffer, and its end looks like a line that counts.
var smaps = "00400000-00500000 r-xp 00000000 08:01 7 /" + strings.Repeat("x", 64-41) + `Anonymous: 900 kB
Anonymous:             1 kB
c000000000-c000400000 rw-p 00000000 00:00 0
Rss:                  20 kB
Anonymous:            20 kB
c000400000-c000800000 rw-p 00000000 00:00 0  [anon: Go: heap]
Anonymous:            30 kB
c000800000-c004000000 ---p 00000000 00:00 0
Anonymous:             0 kB
7f0000000000-7f0000100000 rw-p 00000000 00:00 0
Anonymous:           400 kB
`

func TestResidentAround(t *testing.T) {
	for address, want := range map[uint64]int64{0x400010: 1, 0xc000000000: 50, 0xc000500000: 50, 0x7f0000000010: 400, 0xc004000000: -1} {
		got, ok := residentAround(bufio.NewReaderSize(strings.NewReader(smaps), 64), address)
		if ok != (want >= 0) || ok && got != want<<10 {
			t.Errorf("around %#x: got %d, %v; want %d KiB", address, got, ok, want)
		}
	}
}

func FuzzResidentAround(f *testing.F) {
	f.Add(smaps, uint64(0xc000000000))
	f.Fuzz(func(t *testing.T, text string, address uint64) {
		if got, _ := residentAround(bufio.NewReaderSize(strings.NewReader(text), 64), address); got < 0 {
			t.Errorf("got %d", got)
		}
	})
}

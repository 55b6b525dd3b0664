package measure

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/headroom/headroom/cgroup"
	"github.com/headroom/headroom/internal/kernel"
)

func TestAStallIsCodeThatIsReadBack(t *testing.T) {
	const running, inFault, inRead = "running", "-1 0xc000 0x4010", "17 0x3 0xc000"
	const smaps = `400000-800000 r-xp 00000000 fe:00 11 /app
Rss: %d kB
800000-900000 rw-p 00400000 fe:00 11 /app
Rss: 300 kB
Anonymous: 200 kB
c000000000-c004000000 rw-p 00000000 00:00 0
Rss: 60000 kB
Anonymous: 60000 kB
7f0000000000-7f0008000000 r--s 00000000 fe:00 12 /data
Rss: %d kB
`
	for name, c := range map[string]struct {
		cacheMiB, dataKiB                       int64
		refaultedMiB, readMiB, faults, codeMove int64 // in a second
		thread                                  string
		want                                    bool
	}{
		"a fast disk":                    {4, 20, 700, 1, 1300, 64, running, true},
		"a slow disk":                    {4, 20, 20, 1, 50, 64, inFault, true},
		"a few faults":                   {4, 20, 20, 1, 150, 64, running, false},
		"a file read again":              {4, 20, 700, 680, 150, 64, running, false},
		"a file on slow disks":           {4, 20, 20, 18, 5, 64, inRead, false},
		"much mapped data":               {200, 20, 700, 1, 1300, 64, inFault, false},
		"mapped data in a small cache":   {8, 4000, 700, 1, 1300, 64, inFault, false},
		"files mapped one after another": {8, 20, 700, 1, 1300, 0, inFault, false},
	} {
		process, detector, got := kernel.FS(t.TempDir()).Proc(7), StallDetector{}, false
		for second := int64(1); second <= 3; second++ {
			stat := func(state string) string {
				return fmt.Sprintf("7 (app) %s 1 7 7 0 -1 0 0 0 %d 0 0 0 0 0 20 0 2 0 500 0\n", state, 9+second*c.faults)
			}
			for file, text := range map[string]string{
				"stat": stat("S"), "task/7/stat": stat("S"), "task/7/syscall": "202 0x5",
				"task/8/stat": stat(map[bool]string{true: "R", false: "D"}[c.thread == running]), "task/8/syscall": c.thread,
				"io": fmt.Sprintf("rchar: %d\n", second*c.readMiB<<20), "smaps": fmt.Sprintf(smaps, 3000-second*c.codeMove, c.dataKiB),
			} {
				os.MkdirAll(filepath.Dir(process.Path(file)), 0o755)
				os.WriteFile(process.Path(file), []byte(text), 0o644)
			}
			for _, later := range []time.Duration{0, 5 * time.Millisecond} { // the counts have not moved by then
				got = detector.Update(process, cgroup.Use{Clean: c.cacheMiB << 20, Refaulted: second * c.refaultedMiB << 20}, time.Duration(second)*time.Second+later)
			}
		}
		if got != c.want {
			t.Errorf("%s: stalled is %v", name, got)
		}
	}
}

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
	for name, c := range map[string]struct {
		cacheMiB, refaultedMiB, faults int64 // the last two in a second
		state                          string
		want                           bool
	}{
		"a fast disk":          {4, 700, 1300, "R", true},
		"a slow disk":          {4, 20, 50, "D", true},
		"a few faults":         {4, 20, 150, "R", false},
		"a file read again":    {4, 700, 5, "R", false},
		"a file on slow disks": {4, 20, 0, "D", false},
		"mapped data":          {200, 700, 1300, "D", false},
	} {
		process, detector, got := kernel.FS(t.TempDir()).Proc(7), StallDetector{}, false
		for second := int64(1); second <= 2; second++ {
			for file, state := range map[string]string{"stat": "S", "task/7/stat": "S", "task/8/stat": c.state} {
				os.MkdirAll(filepath.Dir(process.Path(file)), 0o755)
				os.WriteFile(process.Path(file), fmt.Appendf(nil, "7 (app) %s 1 7 7 0 -1 0 0 0 %d 0 0 0 0 0 20 0 2 0 500 0\n", state, 9+second*c.faults), 0o644)
			}
			got = detector.Update(process, cgroup.Use{Clean: c.cacheMiB << 20, Refaulted: second * c.refaultedMiB << 20}, time.Duration(second)*time.Second)
		}
		if got != c.want {
			t.Errorf("%s: stalled is %v", name, got)
		}
	}
}

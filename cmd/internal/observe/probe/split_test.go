package probe

import (
	"testing"
	"time"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/kernel"
)

func TestSplitFollowsAClimbAndNotADeath(t *testing.T) {
	const mib = bytesize.MiB
	dir, s := t.TempDir(), newSplit()
	update := func(smaps string, anonymous int64) int64 {
		writeFiles(t, dir, map[string]string{"proc/7/smaps": smaps})
		native, _ := s.update(kernel.FS(dir).Proc(7), anonymous*mib)
		return native / mib
	}
	update(executable+randomBase, 91)
	s.walks.next = time.Now().Add(time.Hour)
	if native := update(executable+randomBase+glibc, 139); native != 42 {
		t.Errorf("with no time to spare, a climb gave %d MiB outside Go", native)
	}
	s.walks.next, s.walked = time.Time{}, time.Time{}
	if native := update(executable+randomBase, 139); native != 42 {
		t.Errorf("mappings that were cut short gave %d MiB outside Go", native)
	}
}

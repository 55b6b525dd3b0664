package kernel

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
)

func TestFindingProcesses(t *testing.T) {
	const base = 1 << 23 // above any real PID, since ours is left out
	root := FS(t.TempDir())
	for pid, p := range []struct {
		name                             string
		flags, started, anonymous, files int
	}{
		{"app", 0, 50, 10, 90},
		{"app", 0, 40, 30, 1},
		{"vfork", 0x40, 60, 10, 90},
		{"fork", 0x40, 70, 8, 0},
	} {
		proc := root.Proc(base + pid)
		stat := fmt.Sprintf("0 (%s) S %d 1 1 0 -1 %d 0 0 0 0 0 0 0 0 20 0 1 0 %d 0\n", p.name, base, p.flags, p.started)
		status := fmt.Sprintf("VmRSS: %d kB\nRssAnon: %d kB\n", p.anonymous+p.files, p.anonymous)
		if err := errors.Join(os.MkdirAll(proc.dir, 0o700),
			os.WriteFile(proc.Path("stat"), []byte(stat), 0o600), os.WriteFile(proc.Path("status"), []byte(status), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	// Mapped files are cache, and a vfork has only its parent's memory.
	want := []Consumer{{base + 1, "app", 30 << 10}, {base, "app", 10 << 10}, {base + 3, "fork", 8 << 10}}
	if got := root.Consumers(root.PIDs()); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := root.Oldest(root.PIDs(), func(_ Proc, s Stat) bool { return s.Name == "app" }); got != base+1 {
		t.Errorf("the oldest is %d", got)
	}
}

package probe

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/kernel"
	"github.com/headroom/headroom/internal/recording"
)

func writeFiles(t *testing.T, root string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

func statOf(started int) string {
	return fmt.Sprintf("7 (my app) S 0 7 7 0 -1 0 0 0 0 0 0 0 0 0 20 0 5 0 %d 0", started)
}

const targetsGroup = "proc/7/root/sys/fs/cgroup/"

// pod lays out what a sidecar sees on cgroup v2: its own group as the top, and the target's only below the target's root.
func pod(t *testing.T) (root string) {
	root = t.TempDir()
	writeFiles(t, root, map[string]string{
		"proc/self/cgroup": "0::/\n", "proc/self/mountinfo": "1 0 0:1 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n",
		"sys/fs/cgroup/cgroup.procs": "9\n", "sys/fs/cgroup/memory.max": "33554432\n",

		"proc/7/stat": statOf(500), "proc/7/cgroup": "0::/../app\n",
		"proc/7/status": "VmRSS: 153600 kB\nRssAnon: 142336 kB\n", "proc/7/smaps": executable + randomBase + glibc,

		targetsGroup + "cgroup.procs": "7\n", targetsGroup + "memory.max": "268435456\n", targetsGroup + "memory.high": "max\n",
		targetsGroup + "memory.current": fmt.Sprint(200 << 20), targetsGroup + "memory.events": "oom_kill 2\n",
		targetsGroup + "memory.stat": fmt.Sprintf("anon %d\nshmem %d\nactive_file %d\ninactive_file %d\n", 149<<20, 5<<20, 10<<20, 30<<20),
	})
	return root
}

func TestSidecarReadsTheTargetsGroup(t *testing.T) {
	const mib = bytesize.MiB
	root := pod(t)
	p, err := openProcess(kernel.FS(root), 7)
	if err != nil || len(p.Notes) > 0 {
		t.Fatal(p, err)
	}
	defer p.Close()
	writeFiles(t, root, map[string]string{targetsGroup + "memory.events": "oom_kill 3\n"})
	want := recording.Sample{Limit: 256 * mib, Go: 97 * mib, Native: 42 * mib, Others: 10 * mib, Tmpfs: 5 * mib, Kernel: 6 * mib,
		Cache: 40 * mib, Resident: 150 * mib, WorkingSet: 170 * mib, Kills: 1}
	if got, err := p.Read(); err != nil || got.Sample != want {
		t.Errorf("got %+v, %v\nwant %+v", got.Sample, err, want)
	}

	writeFiles(t, root, map[string]string{"proc/7/stat": statOf(900)})
	if _, err := p.Read(); !errors.Is(err, ErrGone) {
		t.Errorf("a later owner of the PID was read: %v", err)
	}
}

func TestSidecarNeverTakesAnotherGroup(t *testing.T) {
	root := pod(t)
	writeFiles(t, root, map[string]string{targetsGroup + "cgroup.procs": "8\n"})
	p, err := openProcess(kernel.FS(root), 7)
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	if got, _ := p.Read(); got.Sample.Limit != 0 || !strings.Contains(strings.Join(p.Notes, ""), "cannot read the cgroup") {
		t.Errorf("limit %d, notes %q", got.Sample.Limit, p.Notes)
	}
}

// The probe must find what the library in the same process would.
func TestLimitsThatAreNotInTheGroupsOwnFiles(t *testing.T) {
	const mib, group = bytesize.MiB, targetsGroup + "memory/"
	for name, c := range map[string]struct {
		files      map[string]string
		limit, use int64
	}{
		"on a hidden parent, as on ECS": {map[string]string{
			group + "memory.limit_in_bytes": "9223372036854771712", group + "memory.usage_in_bytes": fmt.Sprint(200 * mib),
			group + "memory.stat": fmt.Sprintf("hierarchical_memory_limit %d\ntotal_rss %d\ntotal_active_file %d\n", 512*mib, 150*mib, 50*mib),
		}, 512 * mib, 150 * mib},
		"with no memory.stat, as under gVisor": {map[string]string{
			group + "memory.limit_in_bytes": fmt.Sprint(512 * mib), group + "memory.usage_in_bytes": fmt.Sprint(440 * mib),
		}, 512 * mib, 440 * mib},
		"with no figure of use": {map[string]string{group + "memory.limit_in_bytes": fmt.Sprint(512 * mib)}, 512 * mib, 139 * mib},
	} {
		root := pod(t)
		writeFiles(t, root, map[string]string{"proc/7/cgroup": "4:memory:/ecs/task/app\n", group + "cgroup.procs": "7\n"})
		writeFiles(t, root, c.files)
		p, err := openProcess(kernel.FS(root), 7)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := p.Read(); err != nil || got.Sample.Limit != c.limit || got.Sample.Use() != c.use {
			t.Errorf("%s: got %+v, %v; want %d of %d in use", name, got.Sample, err, c.use, c.limit)
		}
		p.Close()
	}
}

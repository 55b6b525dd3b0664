package cgroup

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/internal/kernel"
)

const mib = 1 << 20

func TestUseByKind(t *testing.T) {
	v2, err := Open("testdata/container")
	if err != nil {
		t.Fatal(err)
	}
	defer v2.Close()
	v1, _ := loadLayout(t, "v1-mount-root")
	host, _ := loadLayout(t, "no-cgroups")
	gvisor, _ := loadLayout(t, "gvisor")
	zfs, _ := loadLayout(t, "zfs")
	for name, c := range map[string]struct {
		reader *Reader
		want   Use
	}{
		"v2": {v2, Use{Total: 240 * mib, Anonymous: 200 * mib, Tmpfs: 32 * mib, Kernel: 8 * mib, Dirty: 8 * mib,
			Clean: 130 * mib, KernelCache: 22 * mib, Inactive: 100 * mib}},
		"v1 after a directory walk": {v1.with(layout{
			"sys/fs/cgroup/memory/memory.usage_in_bytes":      "131072000",
			"sys/fs/cgroup/memory/memory.kmem.usage_in_bytes": "99614720",
			"sys/fs/cgroup/memory/memory.stat": "total_rss 10485760\ntotal_shmem 10485760\ntotal_inactive_file 10485760\n" +
				"total_dirty 1048576\ntotal_swap 2097152\ntotal_workingset_refault_file 3\n",
		}).open(t), Use{Total: 20 * mib, Anonymous: 10 * mib, Tmpfs: 10 * mib, Dirty: mib, Clean: 9 * mib,
			KernelCache: 95 * mib, Swap: 2 * mib, Inactive: 10 * mib, Refaulted: 3 * int64(os.Getpagesize())}},
		"gVisor": {gvisor.open(t), Use{Total: 432 * mib, Anonymous: 32 * mib, Tmpfs: 400 * mib, Clean: 8 * mib, Inactive: 4 * mib}},
		"ZFS with a cache that is larger than what is missing": {zfs.with(layout{
			"proc/meminfo": "MemTotal: 16777216 kB\nMemAvailable: 8388608 kB\nAnonPages: 1048576 kB\n",
		}).open(t), Use{Total: 1024 * mib, Anonymous: 1024 * mib, Clean: 7168 * mib}},
		"host": {host.open(t), Use{Total: 2048 * mib, Anonymous: 1536 * mib, Tmpfs: 256 * mib, Kernel: 256 * mib, Clean: 5120 * mib,
			Inactive: 3072 * mib}},
	} {
		if got := mustRead(t, c.reader).Use; got != c.want {
			t.Errorf("%s:\n got %+v\nwant %+v", name, got, c.want)
		}
	}
}

func TestReadFollowsChanges(t *testing.T) {
	files, _ := loadLayout(t, "v2-parent")
	reader := files.open(t)
	for _, step := range []struct {
		change layout
		want   int64
	}{
		{layout{"sys/fs/cgroup/pods/pod/memory.max": "1073741824"}, 1024 * mib},
		{layout{"sys/fs/cgroup/pods/pod/app/memory.max": "134217728"}, 128 * mib},
		{layout{"proc/self/cgroup": "0::/pods"}, 4096 * mib},
		{layout{"sys/fs/cgroup/pods/memory.max": "max"}, 8192 * mib},
	} {
		step.change.writeTo(t, reader.root)
		reader.moveChecked = time.Time{}
		if got := mustRead(t, reader).Limit; got != step.want {
			t.Errorf("after %v the limit is %d, want %d", step.change, got, step.want)
		}
	}

	layout{"sys/fs/cgroup/pods/memory.max": "soon"}.writeTo(t, reader.root)
	if _, err := reader.Read(); err == nil || !strings.Contains(err.Error(), "memory.max") {
		t.Errorf("got %v, want an error that names the file", err)
	}
}

func TestAMalformedFileIsNamedAndTheRestIsRead(t *testing.T) {
	files, _ := loadLayout(t, "v2-container")
	for _, c := range []struct {
		file, text string
		want       Source
	}{
		{"sys/fs/cgroup/memory.max", "banana", Host},
		{"sys/fs/cgroup/memory.max", "-5", Host},
		{"sys/fs/cgroup/memory.max", "", Host},
		{"sys/fs/cgroup/memory.current", "12 34", V2},
		{"sys/fs/cgroup/memory.current", "max", V2},
		{"sys/fs/cgroup/memory.stat", "anon lots\n", V2},
		{"proc/self/cgroup", "nonsense", Host},
		{"proc/self/mountinfo", "nonsense", Host},
		{"proc/self/mountinfo", strings.Repeat("x", kernel.MaxSize), Host},
		{"proc/meminfo", "MemFree: 1 kB", V2},
	} {
		reader, err := Open(files.with(layout{c.file: c.text}).writeTo(t, t.TempDir()))
		if err == nil || !strings.Contains(err.Error(), filepath.FromSlash(c.file)) {
			t.Errorf("%s holding %.20q: got %v, want an error that names it", c.file, c.text, err)
		}
		if got := mustRead(t, reader).Source; got != c.want {
			t.Errorf("%s holding %.20q: the source is %s, want %s", c.file, c.text, got, c.want)
		}
		reader.Close()
	}
}

func TestKills(t *testing.T) {
	v1, _ := loadLayout(t, "v1-mount-root")
	v2, _ := loadLayout(t, "v2-container")
	for _, files := range []layout{
		v1.with(layout{"sys/fs/cgroup/memory/memory.oom_control": "oom_kill_disable 0\nunder_oom 0\noom_kill 3\n"}),
		v2.with(layout{"sys/fs/cgroup/memory.events": "max 70\noom 5\noom_kill 3\noom_group_kill 1\n"}),
	} {
		if kills, err := files.open(t).Kills(); kills != 3 || err != nil {
			t.Errorf("got %d, %v; want 3", kills, err)
		}
	}
	if _, err := v2.open(t).Kills(); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("with no count: got %v", err)
	}
}

func FuzzRead(f *testing.F) {
	files, _ := loadLayout(f, "v2-container")
	f.Add("536870912", "100", files["sys/fs/cgroup/memory.stat"], files["proc/meminfo"])
	f.Add("max", "max", "active_file 99999999999999999999\nanon max", "MemTotal: 1 kB\nMemAvailable: 9 kB")
	f.Fuzz(func(t *testing.T, limit, current, stat, meminfo string) {
		reader, _ := Open(files.with(layout{"sys/fs/cgroup/memory.max": limit, "sys/fs/cgroup/memory.current": current,
			"sys/fs/cgroup/memory.stat": stat, "proc/meminfo": meminfo}).writeTo(t, t.TempDir()))
		defer reader.Close()
		memory := mustRead(t, reader)
		u := memory.Use
		if min(memory.Limit, u.Anonymous, u.Tmpfs, u.Kernel, u.Dirty, u.Clean, u.KernelCache, u.Refaulted) < 0 ||
			u.Total != u.Anonymous+u.Tmpfs+u.Kernel {
			t.Errorf("figures that cannot be: %+v", memory)
		}
	})
}

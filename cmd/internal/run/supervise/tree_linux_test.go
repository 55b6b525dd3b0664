package supervise

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/headroom/headroom/internal/kernel"
)

// A fakeProcess is a process of a made-up /proc. Sizes are in MiB.
type fakeProcess struct {
	pid, parent, started int
	name                 string
	forkedOnly           bool
	anon, files, share   int
}

func (p fakeProcess) stat() string {
	flags := 0x400000
	if p.forkedOnly {
		flags |= 0x40
	}
	return fmt.Sprintf("%d (%s) S %d 1 1 0 -1 %d 90 0 0 0 0 0 0 0 20 0 1 0 %d 100 10\n", p.pid, p.name, p.parent, flags, p.started)
}

func setProcesses(t *testing.T, root string, processes ...fakeProcess) {
	t.Helper()
	check(t, os.RemoveAll(root))
	check(t, os.MkdirAll(filepath.Join(root, "proc", "sys"), 0o755))
	for _, p := range processes {
		dir := filepath.Join(root, "proc", strconv.Itoa(p.pid))
		check(t, os.Mkdir(dir, 0o755))
		resident := (p.anon + p.files) << 10
		files := map[string]string{
			"stat":   p.stat(),
			"status": fmt.Sprintf("Name:\tx\nVmHWM:\t%d kB\nVmRSS:\t%[1]d kB\nRssAnon:\t%d kB\n", resident, p.anon<<10),
		}
		if p.share > 0 {
			files["smaps_rollup"] = fmt.Sprintf("Pss: %d kB\nPss_File: 0 kB\n", p.share<<10)
		}
		for name, text := range files {
			check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTreeFindsItsMembers(t *testing.T) {
	root := t.TempDir()
	before := []fakeProcess{{pid: 1}, {pid: 50, parent: 1}, {pid: 51, parent: 50, name: "older child"}}
	setProcesses(t, root, before...)
	tree := newTree(kernel.FS(root))
	tree.processes.AddChildrenOf(50)
	expect := func(want ...int) {
		t.Helper()
		if got := slices.Sorted(maps.Keys(tree.members)); !slices.Equal(got, want) {
			t.Fatalf("members are %v, want %v", got, want)
		}
	}

	setProcesses(t, root, append(before,
		fakeProcess{pid: 60, parent: 50, name: "child", anon: 1},
		fakeProcess{pid: 70, parent: 60, name: ") S 1 (", anon: 9},
		fakeProcess{pid: 7, parent: 70, name: "wrapped"},
		fakeProcess{pid: 71, parent: 50, name: "adopted"},
		fakeProcess{pid: 72, parent: 51, name: "older child's"},
		fakeProcess{pid: 73, parent: 1, name: "stranger"},
	)...)
	tree.processes.Add(60)
	tree.refresh()
	expect(7, 60, 70, 71)
	tree.helper.Store(71)
	for range 2 {
		tree.refresh()
		expect(7, 60, 70)
	}

	setProcesses(t, root, append(before,
		fakeProcess{pid: 60, parent: 50, name: "child", anon: 1},
		fakeProcess{pid: 70, parent: 1, name: "reused PID", started: 99},
		fakeProcess{pid: 74, parent: 70, name: "its child", started: 99},
		fakeProcess{pid: 7, parent: 1, name: "orphan"},
	)...)
	if ended, want := tree.refresh(), (Process{") S 1 (", 9 * mib}); ended != want {
		t.Errorf("%+v ended, want %+v", ended, want)
	}
	expect(7, 60)
}

func TestTreeCountsMemoryOnce(t *testing.T) {
	root := t.TempDir()
	tree := newTree(kernel.FS(root))
	tree.processes.AddChildrenOf(50)
	setProcesses(t, root,
		fakeProcess{pid: 60, parent: 50, anon: 100, files: 10, share: 55},
		fakeProcess{pid: 61, parent: 60, name: "fork", forkedOnly: true, anon: 100, share: 50},
		fakeProcess{pid: 62, parent: 60, name: "vfork", forkedOnly: true, anon: 100, files: 10, share: 55},
		fakeProcess{pid: 63, parent: 60, name: "setuid", anon: 7},
	)
	tree.refresh()
	tree.refresh()
	if got, processes := tree.bound(); got != (footprint{held: 207 * mib, files: 10 * mib}) || processes != 3 {
		t.Errorf("the bound is %+v for %d processes", got, processes)
	}
	if got := tree.exact(); got != (footprint{held: 112 * mib}) {
		t.Errorf("the exact sum is %+v", got)
	}
}

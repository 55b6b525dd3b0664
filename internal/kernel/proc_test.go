package kernel

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"
)

func ExampleFile_Status() {
	file, err := Open("testdata/status")
	if err != nil {
		fmt.Println(err)
		return
	}
	defer file.Close()
	fmt.Println(file.Status())
	// Output: {4096 2048 1024 14336 14336 0} <nil>
}

// process returns process 7 of a machine that has only these files of it.
func process(t *testing.T, files map[string]string) Proc {
	t.Helper()
	proc := FS(t.TempDir()).Proc(7)
	for name, text := range files {
		if err := errors.Join(os.MkdirAll(proc.dir, 0o700), os.WriteFile(proc.Path(name), []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return proc
}

// The kernel lists a user's groups before the memory, and a directory service may give one thousands.
func TestStatusIsReadPastALongListOfGroups(t *testing.T) {
	text := "Groups:\t" + strings.Repeat("1234567890 ", 2000) + "\nVmHWM:\t4 kB\nVmRSS:\t3 kB\nRssAnon:\t1 kB\n"
	got, err := process(t, map[string]string{"status": text}).Status()
	if err != nil || got != (Status{Anonymous: 1024, Resident: 3072, Peak: 4096}) || got.Files() != 2048 {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := process(t, map[string]string{"status": "State:\tZ (zombie)\n"}).Status(); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a zombie gave %v", err)
	}
}

func TestStat(t *testing.T) {
	got, ok := process(t, map[string]string{"stat": "7 (my (odd) app) S 1 7 7 0 -1 64 30 40 0 0 120 30 0 0 20 0 5 0 500 0\n"}).Stat()
	want := Stat{Name: "my (odd) app", Parent: 1, Started: 5 * time.Second, ForkedOnly: true, CPU: 1500 * time.Millisecond, Faults: 30, ChildFaults: 40}
	if !ok || got != want {
		t.Errorf("got %+v, %v", got, ok)
	}
}

func FuzzStat(f *testing.F) {
	f.Add("app", uint16(1), "1 (a) S x")
	f.Add(") R 7 (\n", uint16(4000), ")(")
	f.Fuzz(func(t *testing.T, name string, parent uint16, junk string) {
		if stat, ok := parseStat([]byte(junk)); ok && (stat.Parent < 0 || stat.Started < 0 || stat.CPU < 0) {
			t.Errorf("%q gave %+v", junk, stat)
		}
		text := fmt.Sprintf("9 (%s) S %d 1 1 0 -1 0 90 0 0 0 0 0 0 0 20 0 1 0 77 100 10\n", name, parent)
		if stat, ok := parseStat([]byte(text)); !ok || stat.Name != name || stat.Parent != int(parent) || stat.Started != 77*Tick {
			t.Errorf("%q gave %+v, %v", text, stat, ok)
		}
	})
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

func TestAnonymousAround(t *testing.T) {
	s, err := process(t, map[string]string{"smaps": smaps}).OpenSmaps()
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	s.lines = bufio.NewReaderSize(nil, 64)
	for address, want := range map[uint64]int64{0x400010: 1, 0xc000000000: 50, 0xc000500000: 50, 0x7f0000000010: 400, 0xc004000000: 0} {
		if got := s.AnonymousAround(address); got != want<<10 {
			t.Errorf("around %#x: got %d, want %d KiB", address, got, want)
		}
	}
	if n := testing.AllocsPerRun(10, func() { s.AnonymousAround(0x7f0000000010) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func FuzzTables(f *testing.F) {
	f.Add(smaps)
	f.Add("VmRSS: 8 kB\nname type data\nsize   4  99999999999999999999\n")
	f.Fuzz(func(t *testing.T, text string) {
		scanRegions(bufio.NewReaderSize(strings.NewReader(text), 64), func(r Region) bool {
			if r.Anonymous < 0 || r.Writable < 0 {
				t.Errorf("got %+v", r)
			}
			return true
		})
		var status Status
		status.parse([]byte(text))
		if size, _ := kstat([]byte(text), "size"); min(size, status.Use().Total, status.Peak) < 0 {
			t.Errorf("got %d and %+v", size, status)
		}
	})
}

func FuzzLocate(f *testing.F) {
	f.Add("4:memory:/docker/app\n0::/system.slice\n", "31 20 0:27 /docker /sys/fs/c\\040g rw shared:1 - cgroup cgroup rw,memory\n")
	f.Add("0::/../a\n", "30 20 0:26 /.. /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n")
	f.Fuzz(func(t *testing.T, cgroupFile, mountinfo string) {
		member, _ := parseMembership(cgroupFile)
		mounts, _ := parseMounts(mountinfo, member.version)
		for _, dir := range directories(member.path, mounts) {
			if !strings.HasPrefix(dir, "/") || strings.Contains(dir+"/", "/../") {
				t.Errorf("%q leads out of the root", dir)
			}
		}
	})
}

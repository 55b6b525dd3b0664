package graph

import (
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func tangle() *model {
	m, random := chain(50_000), rand.New(rand.NewPCG(3, 4))
	for i := range m.words {
		m.words[i][1], m.words[i][2] = 1+random.IntN(len(m.words)), 1+random.IntN(len(m.words))
	}
	return m
}

func needDisk(t *testing.T) string {
	dir := t.TempDir()
	raw, err := mapFile(dir, 1)
	if err != nil {
		t.Skip(err)
	}
	unmap(raw)
	return dir
}

func TestAGraphThatSpillsIsTheSameAndLeavesNoFile(t *testing.T) {
	m, dir := tangle(), needDisk(t)
	want, err := m.build(math.MaxInt64)
	if err != nil {
		t.Fatal(err)
	}
	defer want.Close()
	filesMapped := func() bool {
		maps, _ := os.ReadFile("/proc/self/maps")
		return strings.Contains(string(maps), dir)
	}
	m.spill = Spill{Dir: dir, Room: math.MaxInt64}
	for _, room := range []int64{0, 600_000, 1_500_000} { // from the start, while it reads, and for the skeleton
		g, err := m.build(room)
		if err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(g.above[:g.nodes], want.above[:want.nodes]) || !filesMapped() {
			t.Errorf("in %d bytes the dominators differ, or nothing has spilled", room)
		}
		g.Close()
		if names, _ := os.ReadDir(dir); len(names) > 0 || filesMapped() {
			t.Errorf("in %d bytes it has left a file", room)
		}
	}
}

func TestNothingSpillsToMemoryOrPastItsRoom(t *testing.T) {
	for _, spill := range []Spill{{"/dev/shm", math.MaxInt64}, {"/no/such/folder", math.MaxInt64}, {t.TempDir(), 1000}} {
		m := tangle()
		m.spill = spill
		if _, err := m.build(0); !errors.Is(err, ErrNoRoom) {
			t.Errorf("%v: got %v", spill, err)
		}
	}
}

func TestAFaultOfTheDiskIsAnError(t *testing.T) {
	file, err := os.Create(t.TempDir() + "/empty")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	beyondItsEnd, err := unix.Mmap(int(file.Fd()), 0, 1, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		t.Skip(err)
	}
	defer unmap(beyondItsEnd)
	if Try(func() error { beyondItsEnd[0] = 1; return nil }) == nil {
		t.Error("no error")
	}
}

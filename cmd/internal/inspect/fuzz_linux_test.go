//go:build amd64 || arm64

package inspect_test

import (
	"context"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/headroom/headroom/cmd/internal/inspect/gobin"
	"github.com/headroom/headroom/cmd/internal/inspect/goruntime"
	"github.com/headroom/headroom/cmd/internal/inspect/holder"
	"github.com/headroom/headroom/cmd/internal/inspect/memory"
)

// A spoiler changes one word in so many of all that is read through it, and the same ones each time.
type spoiler struct {
	seed, oneIn uint64
}

func (s spoiler) spoil(addr uint64, p []byte) {
	for at := int(-addr % 8); s.oneIn > 0 && at+8 <= len(p); at += 8 {
		hash := (addr + uint64(at) + s.seed<<40) * 0x9e3779b97f4a7c15
		hash = (hash ^ hash>>29) * 0xbf58476d1ce4e5b9
		if hash>>32%s.oneIn != 0 {
			continue
		}
		word, own := binary.LittleEndian.Uint64(p[at:]), addr+uint64(at)
		// Pointers to itself and to just before make cycles.
		choices := [...]uint64{0, 1<<64 - 1, word ^ 1<<(hash>>8%64), word + 8, word - 48, own, own - hash>>8%8*8, hash}
		binary.LittleEndian.PutUint64(p[at:], choices[hash>>16%8])
	}
}

type spoiledMemory struct {
	memory.Reader
	heap, rest spoiler
	isHeap     func(uint64) bool
}

func (m spoiledMemory) Read(addr uint64, p []byte) int {
	n := m.Reader.Read(addr, p)
	if m.isHeap(addr) {
		m.heap.spoil(addr, p[:n])
	} else {
		m.rest.spoil(addr, p[:n])
	}
	return n
}

type spoiledFile struct {
	io.ReaderAt
	spoiler
}

func (f spoiledFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.ReaderAt.ReadAt(p, offset)
	f.spoil(uint64(offset), p[:n])
	return n, err
}

// FuzzProcess reads a real process and its executable with some of their words spoiled. Any answer will do, so long as
// it comes, adds up, and has no value from the heap.
func FuzzProcess(f *testing.F) {
	for seed := range uint64(4) {
		f.Add(seed, seed%2 == 0, uint16(0), uint16(20), uint16(0))
		f.Add(seed, seed%2 == 0, uint16(0), uint16(0), uint16(300))
		f.Add(seed, seed%2 == 0, uint16(4000), uint16(0), uint16(0))
	}
	processes := map[bool]*planted{
		false: start(f, build{flags: []string{"-ldflags=-compressdwarf=false"}}.make(f), "PLANTED_SMALL=1"),
		true:  start(f, build{flags: []string{strip}}.make(f), "PLANTED_SMALL=1"),
	}
	f.Fuzz(func(t *testing.T, seed uint64, stripped bool, inFile, inHeap, inRest uint16) {
		dir := fmt.Sprint("/proc/", processes[stripped].cmd.Process.Pid)
		exe, file := must(os.Open(dir+"/exe"))(t), must(memory.Open(dir+"/mem"))(t)
		defer exe.Close()
		defer file.Close()
		mem := spoiledMemory{file, spoiler{seed, uint64(inHeap)}, spoiler{seed, uint64(inRest)}, func(addr uint64) bool { return addr >= 1<<32 && addr < 0x7e<<40 }}
		b, err := gobin.Open(spoiledFile{exe, spoiler{seed, uint64(inFile)}}, mem, must(elf.NewFile(exe))(t).Entry)
		if err != nil {
			t.Skip(err)
		}
		rt, err := goruntime.Open(b, mem)
		if err != nil {
			t.Skip(err)
		}
		_, _ = rt.Figures()
		if profile, err := rt.Profile(); err == nil {
			profile.Buckets()
		}
		heap, err := rt.Heap()
		if err != nil {
			t.Skip(err)
		}
		result, err := holder.Find(context.Background(), heap, holder.Options{Room: func() int64 { return 1 << 30 }, Progress: func(string, int64, int64) {}})
		if err != nil {
			t.Skip(err)
		}
		for _, h := range result.Holders {
			result.Bytes -= h.Bytes
		}
		if result.Bytes != 0 || strings.Contains(fmt.Sprintf("%+v", result.Holders), secret[:7]) {
			t.Errorf("%d bytes are not accounted for, or a value has leaked, in %+v", result.Bytes, result.Holders)
		}
	})
}

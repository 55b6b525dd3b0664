package inspect

import (
	"debug/elf"
	"os"

	"github.com/headroom/headroom/cmd/internal/inspect/gobin"
	"github.com/headroom/headroom/cmd/internal/inspect/goruntime"
	"github.com/headroom/headroom/cmd/internal/inspect/memory"
	"github.com/headroom/headroom/internal/kernel"
)

// OpenEmulated opens a program that QEMU runs in user mode, which puts it at its own addresses in QEMU's process.
func OpenEmulated(pid int, executable string) (p *Process, err error) {
	p = &Process{pid: pid}
	if p.mem, err = memory.Open(kernel.System.Proc(pid).Path("mem")); err != nil {
		return nil, err
	}
	if p.exe, err = os.Open(executable); err != nil {
		return nil, err
	}
	file, err := elf.NewFile(p.exe)
	if err != nil {
		return nil, err
	}
	binary, err := gobin.Open(p.exe, p.mem, file.Entry)
	if err != nil {
		return nil, err
	}
	p.rt, err = goruntime.Open(binary, p.mem)
	return p, err
}

package probe

import (
	"github.com/headroom/headroom/internal/kernel/procfs"
	"github.com/headroom/headroom/internal/kernel/procmem"
)

// Anonymous returns the resident memory of a process that no file backs, and whether it is running. It is cheap.
func Anonymous(pid int) (bytes int64, running bool) {
	memory, ok := procmem.ParseStatus(procfs.Proc.Read(pid, "status"))
	return memory.Anonymous, ok
}

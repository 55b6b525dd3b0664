package probe

import (
	"github.com/headroom/headroom/internal/kernelfile"
	"github.com/headroom/headroom/internal/procfs"
)

// A footprint is the memory of one process, in bytes.
type footprint struct{ resident, anonymous, shared, swap int64 }

// parseFootprint reads /proc/PID/status, which has no figures once a process has begun to exit.
func parseFootprint(text []byte) (f footprint, ok bool) {
	fields := [...]kernelfile.Field{{Key: "VmRSS"}, {Key: "RssAnon"}, {Key: "RssShmem"}, {Key: "VmSwap"}}
	if kernelfile.Scan(text, fields[:]) != nil || !fields[0].Found {
		return f, false
	}
	if !fields[1].Found { // gVisor does not split it
		fields[1] = fields[0]
	}
	return footprint{fields[0].Value, fields[1].Value, fields[2].Value, fields[3].Value}, true
}

// Anonymous returns the resident memory of a process that no file backs, and whether it is running. It is cheap.
func Anonymous(pid int) (bytes int64, running bool) {
	memory, ok := parseFootprint(procfs.Proc.Read(pid, "status"))
	return memory.anonymous, ok
}

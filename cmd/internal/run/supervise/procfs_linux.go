package supervise

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/headroom/headroom/internal/kernel/kernelfile"
	"github.com/headroom/headroom/internal/kernel/procfs"
)

// A procReader reads the files of many short-lived processes through one buffer. It keeps none open, since a tree can
// have more processes than we have descriptors.
type procReader struct {
	root   string
	buffer [8 << 10]byte
}

// read returns a process's file, valid until the next call, or nil if it cannot be read.
func (p *procReader) read(pid int, name string) []byte {
	fd, err := unix.Open(p.root+"/"+strconv.Itoa(pid)+"/"+name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	n, err := unix.Read(fd, p.buffer[:])
	if err != nil {
		return nil
	}
	if n == len(p.buffer) { // a long list of groups, which comes before the memory
		text, _ := os.ReadFile(p.root + "/" + strconv.Itoa(pid) + "/" + name)
		return text
	}
	return p.buffer[:n]
}

func (p *procReader) stat(pid int) (procfs.Stat, bool) { return procfs.ParseStat(p.read(pid, "stat")) }

// pids lists every process, and reports whether the list is whole.
func (p *procReader) pids(list []int) ([]int, bool) {
	fd, err := unix.Open(p.root, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return list, false
	}
	defer unix.Close(fd)
	names := make([]string, 0, 256)
	for {
		n, err := unix.ReadDirent(fd, p.buffer[:])
		if n <= 0 {
			return list, err == nil
		}
		_, _, names = unix.ParseDirent(p.buffer[:n], -1, names[:0])
		for _, name := range names {
			if pid, ok := kernelfile.ParseNumber([]byte(name)); ok {
				list = append(list, int(pid))
			}
		}
	}
}

// A footprint is resident memory, in bytes.
type footprint struct {
	held  int64 // anonymous and shared memory, which the kernel cannot drop
	files int64 // mapped files, which it can
}

func (f footprint) total() int64 { return f.held + f.files }

func (f footprint) plus(g footprint) footprint { return footprint{f.held + g.held, f.files + g.files} }

// resident returns a process's memory with shared pages in full, and the most that it has had. It is cheap.
func (p *procReader) resident(pid int) (now footprint, peak int64) {
	fields := [...]kernelfile.Field{{Key: "VmHWM"}, {Key: "VmRSS"}, {Key: "RssFile"}}
	if kernelfile.Scan(p.read(pid, "status"), fields[:]) != nil {
		return footprint{}, 0
	}
	peak, total, files := fields[0].Value, fields[1].Value, fields[2].Value
	return footprint{held: max(total-files, 0), files: files}, max(peak, total)
}

// proportional returns a process's memory with each shared page divided among its users, or else whole. It is dear:
// the kernel walks the page tables.
func (p *procReader) proportional(pid int, whole footprint) footprint {
	fields := [...]kernelfile.Field{{Key: "Pss"}, {Key: "Pss_File"}}
	if kernelfile.Scan(p.read(pid, "smaps_rollup"), fields[:]) != nil || !fields[0].Found {
		// Either it is not ours to read, or it has ended, and then its pages now count in full for those it shared with.
		now, _ := p.resident(pid)
		return now
	}
	total, files := fields[0].Value, fields[1].Value
	if !fields[1].Found { // Older kernels do not split it.
		files = min(whole.files, total)
	}
	return footprint{held: max(total-files, 0), files: files}
}

// Package procmem reads a process's own memory from /proc.
package procmem

import "github.com/headroom/headroom/internal/kernel/kernelfile"

// Status is the memory of one process, in bytes.
type Status struct {
	Anonymous int64 // resident, and not backed by a file
	Shared    int64 // resident shared memory and mapped tmpfs files
	Swap      int64
	Resident  int64 // the RSS: the first two, and mapped files

	DescriptorSlots int64 // the size of its table of file descriptors, as a count
}

// ReadStatus reads an open /proc/PID/status. A nil file gives zeros.
func ReadStatus(file *kernelfile.File) (Status, error) {
	if file == nil {
		return Status{}, nil
	}
	fields := statusFields
	if err := file.Fields(fields[:]); err != nil {
		return Status{}, err
	}
	return statusOf(fields), nil
}

// ParseStatus reads the text of /proc/PID/status, and reports whether it has figures. It has none once a process has
// begun to exit.
func ParseStatus(text []byte) (Status, bool) {
	fields := statusFields
	if kernelfile.Scan(text, fields[:]) != nil || !fields[3].Found {
		return Status{}, false
	}
	return statusOf(fields), true
}

var statusFields = [5]kernelfile.Field{{Key: "RssAnon"}, {Key: "RssShmem"}, {Key: "VmSwap"}, {Key: "VmRSS"}, {Key: "FDSize"}}

func statusOf(fields [5]kernelfile.Field) Status {
	if !fields[0].Found { // gVisor, and Linux before 4.5, do not split the resident size
		return Status{Anonymous: fields[3].Value, Swap: fields[2].Value, Resident: fields[3].Value, DescriptorSlots: fields[4].Value}
	}
	return Status{Anonymous: fields[0].Value, Shared: fields[1].Value, Swap: fields[2].Value, Resident: fields[3].Value, DescriptorSlots: fields[4].Value}
}

package supervise

import "github.com/headroom/headroom/internal/kernel"

// A footprint is resident memory, in bytes.
type footprint struct {
	held   int64 // anonymous and shared memory, which the kernel cannot drop
	files  int64 // mapped files, which it can
	shared int64 // the part of held that is shared memory or mapped from tmpfs; 0 if it is not known
}

func (f footprint) total() int64 { return f.held + f.files }

func (f footprint) plus(g footprint) footprint {
	return footprint{f.held + g.held, f.files + g.files, f.shared + g.shared}
}

// resident returns a process's memory with shared pages in full, and the most that it has had. It is cheap.
func resident(proc kernel.Proc) (now footprint, peak int64) {
	status, _ := proc.Status() // zeros once it has ended
	return footprint{held: status.Use().Total, files: status.Files(), shared: status.Shared}, status.Peak
}

// proportional returns a process's memory with each shared page divided among its users, or else whole. It is expensive.
func proportional(proc kernel.Proc, whole footprint) footprint {
	total, files, ok := proc.PSS()
	if !ok {
		// Either it is not ours to read, or it has ended, and then its pages now count in full for those it shared with.
		now, _ := resident(proc)
		return now
	}
	if files < 0 {
		files = min(whole.files, total)
	}
	return footprint{held: max(total-files, 0), files: files}
}

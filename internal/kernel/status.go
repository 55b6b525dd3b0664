package kernel

import (
	"errors"
	"io/fs"
)

// Status is the memory of one process, in bytes.
type Status struct {
	Anonymous int64 // resident, and not backed by a file
	Shared    int64 // resident shared memory and mapped tmpfs files
	Swap      int64
	Resident  int64 // the RSS: the first two, and mapped files
	Peak      int64 // the highest that Resident has been

	DescriptorSlots int64 // the size of its table of file descriptors, as a count
}

// Files returns the resident part of mapped files, which the kernel can drop.
func (s Status) Files() int64 { return max(s.Resident-s.Anonymous-s.Shared, 0) }

// Use returns the process's part of what counts against a limit.
func (s Status) Use() Use {
	return Use{Total: s.Anonymous + s.Shared, Anonymous: s.Anonymous, Tmpfs: s.Shared, Swap: s.Swap}
}

// Status reads the process's memory. The error matches [fs.ErrNotExist] once the process has begun to exit.
func (p Proc) Status() (status Status, _ error) {
	err := readOnce(p.Path("status"), false, status.parse)
	return status, err
}

// Status reads an open /proc/PID/status. A nil File, or one with no figures, gives zeros.
func (f *File) Status() (status Status, _ error) {
	if f == nil {
		return Status{}, nil
	}
	if err := f.parse(status.parse); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Status{}, err
	}
	return status, nil
}

func (s *Status) parse(text []byte) error {
	f := [...]Field{{Key: "RssAnon"}, {Key: "RssShmem"}, {Key: "VmSwap"}, {Key: "VmRSS"}, {Key: "VmHWM"}, {Key: "FDSize"}}
	if err := Scan(text, f[:]); err != nil {
		return err
	}
	anonymous, resident := f[0], f[3]
	if !anonymous.Found && !resident.Found {
		return fs.ErrNotExist
	}
	if !anonymous.Found { // gVisor, and Linux before 4.5, do not split the resident size
		anonymous = resident
	}
	*s = Status{Anonymous: anonymous.Value, Shared: f[1].Value, Swap: f[2].Value, Resident: resident.Value,
		Peak: max(f[4].Value, resident.Value), DescriptorSlots: f[5].Value}
	return nil
}

// PSS returns the resident size with each shared page divided among its users, and the part of it that is mapped files,
// which is -1 on kernels that do not tell. It is expensive: the kernel walks the page tables.
func (p Proc) PSS() (total, files int64, ok bool) {
	f := [...]Field{{Key: "Pss"}, {Key: "Pss_File"}}
	err := readOnce(p.Path("smaps_rollup"), false, func(text []byte) error { return Scan(text, f[:]) })
	if !f[1].Found {
		f[1].Value = -1
	}
	return f[0].Value, f[1].Value, err == nil && f[0].Found
}

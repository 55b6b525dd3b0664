package cgroup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/kernel"
)

const lambdaVariable = "AWS_LAMBDA_FUNCTION_MEMORY_SIZE"

// moveCheckInterval spares the lock on all of the host's cgroups that reading /proc/self/cgroup can take.
const moveCheckInterval = time.Second

// A Reader keeps the kernel's files open, so that reading them again is cheap. It is not safe for concurrent use.
type Reader struct {
	root        string
	group       kernel.Cgroup
	moveChecked time.Time
	status      *kernel.File
	lambda      int64
}

// Open finds the files that hold this process's limit. root stands for "/" and holds proc and sys; "" is "/" itself.
//
// A missing file is no error, since kernels differ. If one is malformed or unreadable, Open names it in the error and
// also returns a Reader for all the rest. The Reader is never nil, and must be closed.
func Open(root string) (*Reader, error) {
	self := kernel.FS(root).Self()
	status, statusErr := kernel.Open(self.Path("status"))
	if errors.Is(statusErr, fs.ErrNotExist) {
		statusErr = nil
	}
	lambda, lambdaErr := lambdaLimit()
	group, err := self.OpenCgroup()
	return &Reader{root: root, group: *group, moveChecked: time.Now(), status: status, lambda: lambda}, errors.Join(statusErr, lambdaErr, err)
}

func lambdaLimit() (int64, error) {
	text := bytesize.Trim(os.Getenv(lambdaVariable))
	if text == "" {
		return 0, nil
	}
	mebibytes, ok := kernel.ParseNumber([]byte(text))
	if !ok || mebibytes == 0 || mebibytes > bytesize.TiB/bytesize.MiB {
		return 0, fmt.Errorf("%s is %.40q, where a number of MiB belongs", lambdaVariable, text)
	}
	return mebibytes * bytesize.MiB, nil
}

// Read returns the limit and the use as they are now. It follows a limit that changes, and a process that is moved
// to another group. It does not allocate, except after such a move.
func (r *Reader) Read() (Memory, error) {
	if err := r.followMove(); err != nil {
		return Memory{}, err
	}
	found, err := r.group.Read()
	source := Source(r.group.Version)
	if err == nil && found.Limit == 0 {
		found, err = r.group.ReadHost()
		source = Host
	}
	switch {
	case err != nil:
		return Memory{}, err
	// Lambda's VM is a little larger than the function, and its cgroups are not where it sets the limit.
	case r.lambda > 0 && (found.Limit == 0 || r.lambda < found.Limit):
		found, source = kernel.Memory{Limit: r.lambda, File: lambdaVariable}, Lambda
	case found.Limit == 0:
		source = None
	}
	if !found.UseKnown {
		own, err := r.status.Status()
		if err != nil {
			return Memory{}, err
		}
		found.Use = own.Use()
	}
	return Memory{Limit: found.Limit, Source: source, File: found.File, HostRAM: r.group.HostRAM, Use: Use(found.Use), UseKnown: found.UseKnown}, nil
}

// followMove opens the files anew if the process is no longer in the group that it was in.
func (r *Reader) followMove() error {
	if time.Since(r.moveChecked) < moveCheckInterval {
		return nil
	}
	r.moveChecked = time.Now()
	moved, err := r.group.Moved()
	if moved {
		r.group.Close()
		var group *kernel.Cgroup
		group, err = kernel.FS(r.root).Self().OpenCgroup()
		r.group = *group
	}
	return err
}

// Hidden says why a limit may exist that cannot be seen from here, or returns "" if there is no such reason.
// It matters most when Read finds no limit but the host's RAM, which is then a guess.
func (r *Reader) Hidden() string { return r.group.Hidden }

// Group returns the directory of this process's own memory cgroup, or "" if no mount shows it.
func (r *Reader) Group() string { return r.group.Dir }

// Kills returns how many processes the kernel has ended for lack of memory in this process's cgroup.
// The error matches [errors.ErrUnsupported] where the kernel keeps no such count.
func (r *Reader) Kills() (int64, error) { return r.group.Kills() }

// Close closes the Reader's files.
func (r *Reader) Close() error {
	r.group.Close()
	r.status.Close()
	return nil
}

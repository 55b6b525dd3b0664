package trial

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/headroom/headroom/cmd/internal/sizing/tune"
	"github.com/headroom/headroom/internal/bytesize"
)

// longestInput bounds the copy of an input that can be read only once.
const longestInput = bytesize.GiB

// An Input is a copy of something that can be read only once, kept in a file so that each run can read it.
type Input struct {
	file  *os.File
	begun chan struct{} // closed at the first byte, or at the end
	ended chan struct{}
	err   error // once it has ended
}

// SaveInput starts to copy r. The Input must be removed, which may leave a read of r pending.
func SaveInput(r io.Reader) (*Input, error) {
	file, err := os.CreateTemp("", "headroom-stdin-")
	if err != nil {
		return nil, cannotKeep(err)
	}
	in := &Input{file: file, begun: make(chan struct{}), ended: make(chan struct{})}
	go func() {
		defer close(in.ended)
		_, err := io.CopyN(file, r, 1)
		close(in.begun)
		if err == nil {
			_, err = io.CopyN(file, r, longestInput)
		}
		if err == nil {
			err = fmt.Errorf("it is longer than %s", bytesize.Format(longestInput))
		}
		if err != io.EOF {
			in.err = cannotKeep(err)
		}
	}()
	return in, nil
}

func cannotKeep(err error) error {
	return fmt.Errorf("cannot keep the standard input for each run: %w; give a file with --stdin", err)
}

// Begins reports whether a byte or the end comes within d.
func (in *Input) Begins(d time.Duration) bool {
	select {
	case <-in.begun:
		return true
	case <-time.After(d):
		return false
	}
}

// Wait returns the file, once it has all of the input.
func (in *Input) Wait(ctx context.Context) (path string, _ error) {
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case <-in.ended:
		return in.file.Name(), in.err
	}
}

// Remove deletes the copy.
func (in *Input) Remove() {
	in.file.Close()
	os.Remove(in.file.Name())
}

// runBeforeInput makes a first run while the input is silent: its writer may be slow, or a CI system may hold it open
// for ever. The run gets a silent pipe too. If it ends, the command needs no input; if the input begins, it starts again.
func (p *Program) runBeforeInput(ctx context.Context, trial tune.Trial, in *Input) (run tune.Run, err error) {
	r, w, err := os.Pipe()
	if err != nil {
		return run, err
	}
	defer r.Close()
	defer w.Close()
	silent, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		select {
		case <-in.begun:
			stop()
		case <-silent.Done():
		}
	}()
	if run, err = p.run(silent, trial, r); err == nil || silent.Err() == nil {
		return run, err
	}
	if p.Stdin, err = in.Wait(ctx); err != nil {
		return run, err
	}
	return p.Run(ctx, trial)
}

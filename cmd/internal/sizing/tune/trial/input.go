package trial

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/headroom/headroom/internal/bytesize"
)

// longestInput bounds the copy of an input that can be read only once.
const longestInput = bytesize.GiB

// ErrSilent says that an input gave nothing in the time allowed.
var ErrSilent = errors.New("the input is silent")

// SaveInput copies r to a temporary file, so that each run can read it. The caller removes the file.
// With a patience above 0, it gives up if no byte and no end comes in that time. It may leave a read of r pending.
func SaveInput(ctx context.Context, r io.Reader, patience time.Duration) (path string, err error) {
	file, err := os.CreateTemp("", "headroom-stdin-")
	if err != nil {
		return "", fmt.Errorf("cannot keep the standard input for each run: %w; give a file with --stdin", err)
	}
	defer func() {
		if err = errors.Join(err, file.Close()); err != nil {
			os.Remove(file.Name())
		}
	}()

	spoke, done := make(chan struct{}), make(chan error, 1)
	go func() {
		_, err := io.CopyN(file, r, 1)
		close(spoke)
		if err == nil {
			_, err = io.CopyN(file, r, longestInput)
		}
		done <- err
	}()
	var silence <-chan time.Time
	if patience > 0 {
		silence = time.After(patience)
	}
	for first := spoke; ; {
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case <-silence:
			return "", ErrSilent
		case <-first:
			first, silence = nil, nil
		case err := <-done:
			if err == io.EOF {
				return file.Name(), nil
			}
			if err == nil {
				err = fmt.Errorf("it is longer than %s", bytesize.Format(longestInput))
			}
			return "", fmt.Errorf("cannot keep the standard input for each run: %w; give a file with --stdin", err)
		}
	}
}

package bufpool_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/headroom/headroom/bufpool"
)

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestCopy(t *testing.T) {
	text := strings.Repeat("0123456789", 10_000)
	for _, budget := range []int64{100, mib} {
		pool := bufpool.New(bufpool.Options{Budget: budget})
		var out bytes.Buffer
		n, err := pool.Copy(t.Context(), &out, iotest.DataErrReader(strings.NewReader(text)))
		if n != int64(len(text)) || err != nil || out.String() != text || pool.Stats().InUse != 0 {
			t.Errorf("%d bytes, %v, %+v", n, err, pool.Stats())
		}
		pool.Close()
	}
}

func TestCopyStopsAtTheFirstFailure(t *testing.T) {
	pool := bufpool.New(bufpool.Options{Budget: mib})
	defer pool.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, c := range []struct {
		write   writerFunc
		written int64
		err     error
	}{
		{io.Discard.Write, 3, io.ErrUnexpectedEOF},
		{func([]byte) (int, error) { return 1, io.ErrClosedPipe }, 1, io.ErrClosedPipe},
		{func([]byte) (int, error) { return 2, nil }, 2, io.ErrShortWrite},
		{func([]byte) (int, error) { cancel(); return 3, nil }, 3, context.Canceled},
	} {
		src := io.MultiReader(strings.NewReader("abc"), iotest.ErrReader(io.ErrUnexpectedEOF))
		if n, err := pool.Copy(ctx, c.write, src); n != c.written || !errors.Is(err, c.err) || pool.Stats().InUse != 0 {
			t.Errorf("got %d and %v, want %d and %v; %+v", n, err, c.written, c.err, pool.Stats())
		}
	}
}

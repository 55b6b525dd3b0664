package trial

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"time"
)

const (
	// The runtime writes one line of its trace in dozens of pieces. Waking for each would slow the program under test.
	shortReadPause = 2 * time.Millisecond
	shortRead      = 1 << 10
	// drainTimeout is how long a process that escaped may hold the pipe open.
	drainTimeout = time.Second
)

// readLines returns a file whose lines go to each, in pieces if they are long. The last call comes before finish returns.
func readLines(each func(line []byte)) (w *os.File, finish func() error, err error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		lines := bufio.NewReaderSize(batchingReader{r}, 64<<10)
		for {
			line, err := lines.ReadSlice('\n')
			if len(line) > 0 {
				each(bytes.TrimRight(line, "\r\n"))
			}
			if err != nil && err != bufio.ErrBufferFull {
				return
			}
		}
	}()
	return w, func() error {
		defer time.AfterFunc(drainTimeout, func() { r.Close() }).Stop()
		err := w.Close()
		<-done
		r.Close()
		return err
	}, nil
}

type batchingReader struct{ io.Reader }

func (r batchingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err == nil && n < shortRead {
		time.Sleep(shortReadPause)
	}
	return n, err
}

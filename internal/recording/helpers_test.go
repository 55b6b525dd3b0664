package recording

import (
	"io"
	"io/fs"
	"path/filepath"
	"testing"
	"time"
)

const mib = 1 << 20

var epoch = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

func mustCreate(t *testing.T, dir string, started time.Time, budget int64) *Writer {
	t.Helper()
	w, err := Create(dir, Header{Started: started, Program: "app", PID: 7, Go: "go1.26"}, budget)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { w.Close(nil) })
	return w
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mustRead(t *testing.T, dir string) *Timeline {
	t.Helper()
	timeline, err := ReadRun(dir)
	must(t, err)
	return timeline
}

// using is a sample of a program with no memory limit of its own, in a container of 100 MiB.
func using(at time.Duration, size int64) *Sample {
	return &Sample{Time: at, Limit: 100 * mib, Go: size, Heap: size, Live: size / 2, Mapped: size}
}

func zeros(n int) func(io.Writer) error {
	return func(w io.Writer) error {
		w.Write(make([]byte, n)) // as runtime/pprof does, it drops the error
		return nil
	}
}

func diskUse(t *testing.T, dir string) (total int64) {
	t.Helper()
	must(t, filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			total += sizeOnDisk(entry)
		}
		return err
	}))
	return total
}

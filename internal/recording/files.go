package recording

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// PartSuffix ends the name of a file that is not whole yet. A kill may leave one behind.
	PartSuffix = ".part"
	// CrashFile is the name of what the runtime prints at a fatal error, where that is kept.
	CrashFile = "crash.txt"

	baselineMark = "-baseline"
	maxProfiles  = 8 // of each kind in a run
)

// A File is a profile or a trace in a run's folder. Its name says all but its size.
type File struct {
	Kind     string // HeapFile, GoroutineFile or TraceFile
	Time     time.Duration
	Baseline bool // it was taken while the program was calm

	size int64
}

// Name returns the file's name, such as heap-5000ms-baseline.pb.gz.
func (f File) Name() string {
	mark, extension := "", ".pb.gz"
	if f.Baseline {
		mark = baselineMark
	}
	if f.Kind == TraceFile {
		extension = ".out"
	}
	return fmt.Sprintf("%s-%dms%s%s", f.Kind, f.Time.Milliseconds(), mark, extension)
}

// ParseFile is the reverse of [File.Name].
func ParseFile(name string) (f File, ok bool) {
	kind, rest, _ := strings.Cut(name, "-")
	number, _, _ := strings.Cut(rest, "ms")
	milliseconds, err := strconv.ParseUint(number, 10, 42)
	f = File{Kind: kind, Time: time.Duration(milliseconds) * time.Millisecond, Baseline: strings.Contains(rest, baselineMark)}
	return f, err == nil && (kind == HeapFile || kind == GoroutineFile || kind == TraceFile) && f.Name() == name
}

// Save keeps what write writes as f. It appears whole or not at all, and may take the place of an earlier one.
// One that would not fit gives [ErrNoRoom].
func (w *Writer) Save(f File, write func(io.Writer) error) error {
	w.saving.Lock()
	defer w.saving.Unlock()
	w.mu.Lock()
	closed := w.closed
	w.mu.Unlock()
	if closed {
		return os.ErrClosed
	}
	defer w.folder.lock()()
	name := filepath.Join(w.dir, f.Name())
	room := w.folder.makeRoom(w.folder.fileRoom(f.Kind), false)
	part, err := os.OpenFile(name+PartSuffix, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	out := &bounded{to: part, left: room / block * block}
	// runtime/pprof drops the errors of its writer.
	if err = cmp.Or(write(out), out.err, part.Close()); err == nil {
		err = os.Rename(name+PartSuffix, name)
	}
	if err != nil {
		_ = os.Remove(name + PartSuffix) // the next to make room counts it, if it stays
		return err
	}
	var errs []error
	for _, old := range surplus(listFiles(w.dir), w.folder.runRoom()-w.folder.timelineRoom()) {
		errs = append(errs, os.Remove(filepath.Join(w.dir, old.Name())))
	}
	return errors.Join(errs...)
}

// bounded is a writer that takes only so much, and remembers its first error.
type bounded struct {
	to   io.Writer
	left int64
	err  error
}

func (b *bounded) Write(p []byte) (n int, _ error) {
	if b.left -= int64(len(p)); b.left < 0 && b.err == nil {
		b.err = ErrNoRoom
	}
	if b.err == nil {
		n, b.err = b.to.Write(p)
	}
	return n, b.err
}

// listFiles returns a run's files in order of time.
func listFiles(dir string) []File {
	var files []File
	entries, _ := os.ReadDir(dir) // what cannot be listed cannot be removed either
	for _, entry := range entries {
		if f, ok := ParseFile(entry.Name()); ok {
			f.size = sizeOnDisk(entry)
			files = append(files, f)
		}
	}
	byTime(files, func(f *File) time.Duration { return f.Time })
	return files
}

// surplus returns the files that must go for the rest to be few enough, and to fit in room bytes.
// The baseline and the latest of each kind go last, and before them the one that stands closest to its successor.
func surplus(files []File, room int64) (gone []File) {
	for {
		var total int64
		count := map[string]int{}
		for _, f := range files {
			total += f.size
			count[f.Kind]++
		}
		victim, least := -1, 0.0
		for i, f := range files {
			if total <= room && (count[f.Kind] <= maxProfiles && f.Kind != TraceFile || count[f.Kind] == 1) {
				continue
			}
			if worth := fileWorth(files, i); victim < 0 || worth < least {
				victim, least = i, worth
			}
		}
		if victim < 0 {
			return gone
		}
		gone = append(gone, files[victim])
		files = slices.Delete(files, victim, victim+1)
	}
}

func fileWorth(files []File, i int) float64 {
	f := files[i]
	next := slices.IndexFunc(files[i+1:], func(later File) bool { return later.Kind == f.Kind })
	switch {
	case next < 0 && f.Kind == HeapFile:
		return 5
	case next < 0 && f.Kind == GoroutineFile:
		return 4
	case f.Baseline:
		return 3
	case next < 0:
		return 2
	}
	// Against its age, so that the recent past keeps more.
	gap, age := files[i+1+next].Time-f.Time, files[len(files)-1].Time-f.Time
	return float64(gap) / float64(age+gap+time.Second)
}

package recording

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sort"
	"strconv"
	"time"
)

// TimelineFile is the name of the timeline in a run's folder.
const TimelineFile = "timeline.txt"

// MaxTimeline is the most bytes that are read of a timeline. A writer keeps it under 1 MiB.
const MaxTimeline = 16 << 20

// maxRecords bounds the memory for a timeline of very short lines, each of which stands for a whole sample.
const maxRecords = 250_000

// A NewerError means that a recording is of a later format than this release knows.
type NewerError struct{ Version int }

func (e *NewerError) Error() string {
	return fmt.Sprintf("the recording is of format %d, and this headroom reads up to %d; use a newer headroom", e.Version, Version)
}

var errEmpty = errors.New("the recording holds no whole line")

var byteOrderMark = []byte("\ufeff")

// Matches reports whether a file that begins with start is a timeline, even one whose first line is damaged.
func Matches(start []byte) bool {
	if bytes.HasPrefix(bytes.TrimPrefix(start, byteOrderMark), []byte(headerTag+" ")) {
		return true
	}
	var d decoder
	for line := range bytes.Lines(start) {
		if r, _ := d.decode(line); r != nil {
			return true
		}
	}
	return false
}

// Read reads a timeline. What is damaged is left out and named in Timeline.Damage, so it fails only where nothing can
// be saved, or with a [NewerError].
func Read(r io.Reader) (*Timeline, error) {
	var (
		t       Timeline
		d       decoder
		losses  losses
		whole   int
		limited = &io.LimitedReader{R: r, N: MaxTimeline}
		lines   = bufio.NewReaderSize(limited, maxLine)
	)
	for number := 1; ; number++ {
		line, err := lines.ReadSlice('\n')
		if number == 1 {
			line = bytes.TrimPrefix(line, byteOrderMark)
			if err := checkVersion(line); err != nil {
				return nil, err
			}
		}
		switch record, bad := d.decode(line); {
		case record != nil:
			whole++
			t.add(record)
		case bad == nil || len(bytes.TrimSpace(line)) == 0:
		case err == io.EOF: // a kill in the middle of a write, or a copy that was cut short
			t.Damage = append(t.Damage, "its last line is cut off, after "+Clock(t.Lasted()))
		default:
			losses.note(t.Lasted())
		}
		if whole >= maxRecords {
			t.Damage = append(t.Damage, fmt.Sprintf("all past %d records is left out", maxRecords))
			break
		}
		if err != nil && err != bufio.ErrBufferFull {
			if err != io.EOF {
				t.Damage = append(t.Damage, "the rest could not be read: "+err.Error())
			}
			break
		}
	}
	if whole == 0 {
		return nil, errEmpty
	}
	if limited.N == 0 {
		t.Damage = append(t.Damage, fmt.Sprintf("all past %d MiB is left out", MaxTimeline>>20))
	}
	if t.Started.IsZero() {
		t.Damage = append(t.Damage, "its first line is missing, with the program's name and start")
	}
	if losses.count > 0 {
		t.Damage = append(t.Damage, losses.String())
	}
	t.sort()
	return &t, nil
}

// ReadRun reads the timeline in a run's folder, and finds out whether its writer is alive.
func ReadRun(dir string) (*Timeline, error) {
	running := IsRunning(dir) // first, or a run that ends meanwhile would seem to lack its End record
	f, _, err := openRegular(filepath.Join(dir, TimelineFile))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	t, err := Read(f)
	if err == nil {
		t.Running = running && t.End == nil
	}
	return t, err
}

// CheckVersion returns a [NewerError] if the run in a folder is of a later format. It reads only the timeline's start,
// and leaves any other trouble for [Read] to name.
func CheckVersion(dir string) error {
	f, _, err := openRegular(filepath.Join(dir, TimelineFile))
	if err != nil {
		return nil
	}
	defer f.Close()
	line, _ := bufio.NewReaderSize(f, maxLine).ReadSlice('\n')
	return checkVersion(bytes.TrimPrefix(line, byteOrderMark))
}

// openRegular refuses a pipe or a device, which might never answer.
func openRegular(name string) (f *os.File, size int64, err error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, 0, err
	}
	if !info.Mode().IsRegular() {
		return nil, 0, fmt.Errorf("%s is not a plain file", name)
	}
	f, err = os.Open(name)
	return f, info.Size(), err
}

func checkVersion(line []byte) error {
	rest, ok := bytes.CutPrefix(line, []byte(headerTag+" "))
	if !ok {
		return nil
	}
	word, _, _ := bytes.Cut(bytes.TrimSpace(rest), []byte{' '})
	version, _ := strconv.ParseInt(string(word), 10, 32) // anything else is damage, which the checksum shows
	if version > Version {
		return &NewerError{int(version)}
	}
	return nil
}

// losses are the lines that failed their checksum.
type losses struct {
	count       int
	first, last time.Duration // the times of the samples before them
}

func (l *losses) note(after time.Duration) {
	if l.count++; l.count == 1 {
		l.first = after
	}
	l.last = after
}

func (l losses) String() string {
	if l.count == 1 {
		return "a damaged line is left out, after " + Clock(l.first)
	}
	return fmt.Sprintf("%d damaged lines are left out, the first after %s and the last after %s", l.count, Clock(l.first), Clock(l.last))
}

func (t *Timeline) add(r Record) {
	switch r := r.(type) {
	case *Header:
		t.Header = *r
	case *Sample:
		t.Samples = append(t.Samples, *r)
	case *Collection:
		t.Collections = append(t.Collections, *r)
	case *Event:
		t.Events = append(t.Events, *r)
	case *Process:
		t.Processes = append(t.Processes, *r)
	case *Site:
		t.Sites = append(t.Sites, *r)
	case *Holder:
		t.Holders = append(t.Holders, *r)
	case *End:
		t.End = new(*r)
	}
}

// sort is needed because several goroutines write, each a little after it measured.
func (t *Timeline) sort() {
	byTime(t.Samples, func(s *Sample) time.Duration { return s.Time })
	byTime(t.Collections, func(c *Collection) time.Duration { return c.Time })
	byTime(t.Events, func(e *Event) time.Duration { return e.Time })
	byTime(t.Processes, func(p *Process) time.Duration { return p.Time })
	byTime(t.Sites, func(s *Site) time.Duration { return s.Time })
	byTime(t.Holders, func(h *Holder) time.Duration { return h.Time })
}

func byTime[T any](list []T, when func(*T) time.Duration) {
	sort.SliceStable(list, func(i, j int) bool { return when(&list[i]) < when(&list[j]) }) // by index, so that no record is copied to the heap
}

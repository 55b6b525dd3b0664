package recording

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/headroom/headroom/internal/bytesize"
)

// The bounds of a folder's budget, in bytes.
const (
	DefaultBudget = 32 << 20
	MinBudget     = 1 << 20
)

// ParseBudget reads a budget as a person types it. It returns 0 with an error.
func ParseBudget(text string) (int64, error) {
	budget, err := bytesize.Parse(text)
	if err != nil {
		return 0, err
	}
	if budget < MinBudget {
		return 0, fmt.Errorf("%s is too little for a recording; give %s or more, with its unit", bytesize.Format(budget), bytesize.Format(MinBudget))
	}
	return budget, nil
}

// ErrNoRoom means that something was not written, because it would not fit the folder's budget.
var ErrNoRoom = errors.New("it would not fit the folder's budget")

// A Writer records one run. It is safe for concurrent use, and a slow Save does not hold up Add.
// Each call waits for the disk, so one who must not wait calls it from a goroutine of its own.
type Writer struct {
	folder  folder
	dir     string
	release func() // of the lock that shows the run to be alive

	saving sync.Mutex

	mu        sync.Mutex
	file      *os.File
	closed    bool
	size      int64
	torn      bool // the last write failed, perhaps within a line
	latest    time.Duration
	nextThin  time.Time // after a failure
	thinError error
	nextCheck time.Time // for the timeline, which someone may have removed
	codec     codec
	buf       []byte
}

// Create starts a run in a folder of its own under dir, which it makes if need be. To keep all runs there within budget
// bytes it removes old ones, the least useful first. Processes may share dir.
func Create(dir string, head Header, budget int64) (*Writer, error) {
	dir, err := filepath.Abs(dir) // the program may change its directory
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return nil, err
	}
	w := &Writer{folder: folder{dir, max(budget, MinBudget)}, release: func() {}}
	defer w.folder.lock()()
	if need := w.folder.timelineRoom(); w.folder.makeRoom(need, true) < need {
		return nil, fmt.Errorf("other runs fill the budget of %s: %w", dir, ErrNoRoom)
	}
	if w.dir, err = os.MkdirTemp(dir, runPattern(head)); err != nil {
		return nil, err
	}
	w.release = markAlive(w.dir)
	if w.file, err = openTimeline(w.dir); err == nil {
		err = w.Add(&head)
	}
	if err != nil {
		return nil, errors.Join(err, w.Close(nil), os.RemoveAll(w.dir))
	}
	return w, nil
}

func openTimeline(dir string) (*os.File, error) {
	return os.OpenFile(filepath.Join(dir, TimelineFile), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
}

// Dir returns the run's own folder.
func (w *Writer) Dir() string { return w.dir }

// Add appends records, given as pointers, in one write. They then outlive a kill of this process, though not yet a
// failure of the machine. After an error it may be called again.
func (w *Writer) Add(records ...Record) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return os.ErrClosed
	}
	if w.buf = w.buf[:0]; w.torn {
		w.buf = append(w.buf, '\n')
	}
	for _, r := range records {
		w.buf = w.codec.appendLine(w.buf, r)
		if s, ok := r.(*Sample); ok {
			w.latest = s.Time
		}
	}
	if now := time.Now(); now.After(w.nextCheck) {
		w.nextCheck = now.Add(time.Second)
		if err := w.restore(); err != nil {
			return err
		}
	}
	// The timeline and its thinned copy share the room.
	most := w.folder.timelineRoom() / 3 * 2
	if w.size+int64(len(w.buf)) > most && time.Now().After(w.nextThin) {
		if w.thinError = w.rewrite(most / 2); w.thinError != nil {
			w.nextThin = time.Now().Add(5 * time.Second)
		}
	}
	if w.size+int64(len(w.buf)) > most {
		return errors.Join(w.thinError, ErrNoRoom)
	}
	n, err := w.file.Write(w.buf)
	w.size, w.torn = w.size+int64(n), err != nil
	return err
}

// restore puts the timeline back if someone has cleared the folder. The open file still has all of it.
func (w *Writer) restore() error {
	if _, err := os.Lstat(filepath.Join(w.dir, TimelineFile)); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := os.MkdirAll(w.dir, 0o700); err != nil {
		return err
	}
	w.release()
	w.release = markAlive(w.dir)
	return w.rewrite(w.size)
}

// rewrite replaces the timeline with a downsampled one of at most target bytes, in one step.
func (w *Writer) rewrite(target int64) error {
	text := make([]byte, w.size)
	if n, err := w.file.ReadAt(text, 0); err != nil {
		w.size = int64(n) // someone has cut it short
		return err
	}
	for detail := fullDetail; detail > 0 && int64(len(text)) > target; detail /= 2 {
		text = downsample(text, w.latest, detail)
	}
	if int64(len(text)) > target {
		return ErrNoRoom
	}
	name := filepath.Join(w.dir, TimelineFile)
	err := os.WriteFile(name+PartSuffix, text, 0o600)
	if err != nil {
		_ = os.Remove(name + PartSuffix) // if it is there
		return err
	}
	_ = w.file.Close() // Windows renames over no open file
	if err = os.Rename(name+PartSuffix, name); err == nil {
		w.size, w.torn = int64(len(text)), false
	}
	file, openErr := openTimeline(w.dir)
	if openErr == nil {
		w.file = file
	}
	return errors.Join(err, openErr)
}

// Close writes the run's End record, unless that is nil, and ends it.
func (w *Writer) Close(end *End) error {
	var err error
	if end != nil {
		err = w.Add(end)
	}
	w.saving.Lock()
	defer w.saving.Unlock()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return err
	}
	w.closed = true
	defer w.release()
	if w.file != nil {
		err = errors.Join(err, w.file.Close())
	}
	return err
}

package recorder

import (
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"time"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/host/hostlog"
	"github.com/headroom/headroom/internal/recording"
)

// reopenEvery is how often a folder that could not be used is tried again.
const reopenEvery = 10 * time.Second

// A disk is the run's folder, which may be missing or fail at any time. All of its trouble ends in one warning.
// Only save is called beside the other methods.
type disk struct {
	*request
	head    recording.Header
	writer  atomic.Pointer[recording.Writer]
	nextTry time.Time
	warned  bool
	crashes bool // the runtime's crash output is ours
}

func (d *disk) open() {
	// Before this run takes room, and also where it cannot have any.
	if previous, ok := recording.Previous(d.Dir, d.head); ok {
		d.logSummary(previous)
	}
	d.create()
}

func (d *disk) logSummary(previous recording.Run) {
	// One that is larger than we ever write would take the program's memory to read.
	if info, err := os.Stat(filepath.Join(previous.Dir, recording.TimelineFile)); err != nil || info.Size() > bytesize.MiB {
		return
	}
	t, err := recording.ReadRun(previous.Dir)
	if err != nil || t.End != nil {
		return
	}
	write := d.log.Info
	if t.Died() {
		write = d.log.Warn
	}
	for _, line := range t.Summary() {
		write(strings.TrimPrefix(line, hostlog.Prefix))
	}
	if t.Died() {
		write("for the cause, give this log or the recording to headroom doctor", slog.String("recording", previous.Dir))
	}
}

func (d *disk) create() {
	w, err := recording.Create(d.Dir, d.head, d.Budget)
	if d.nextTry = time.Now().Add(reopenEvery); err != nil {
		d.warn(err)
		return
	}
	d.writer.Store(w)
	d.log.Info("recording", slog.String("dir", w.Dir()), slog.Int64("budget_bytes", d.Budget))
	if recording.InMemory(w.Dir()) {
		d.log.Warn("the recording is on tmpfs, where it counts against the memory limit and may not outlive a restart; use a folder on disk",
			slog.String("dir", d.Dir))
	}
	if d.Crashes {
		if err := keepCrashes(w.Dir()); err != nil {
			d.log.Warn("crashes are not kept", slog.String("error", err.Error()))
		} else {
			d.crashes = true
		}
	}
}

func keepCrashes(dir string) error {
	f, err := os.OpenFile(filepath.Join(dir, recording.CrashFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer f.Close() // the runtime has a descriptor of its own
	return debug.SetCrashOutput(f, debug.CrashOptions{})
}

func (d *disk) warn(err error) {
	if !d.warned {
		d.log.Warn("cannot record, and will keep trying; the program is not affected. Give it a writable folder with free space",
			slog.String("dir", d.Dir), slog.String("error", err.Error()))
	}
	d.warned = true
}

// add is for the timeline's goroutine.
func (d *disk) add(records ...recording.Record) {
	if d.writer.Load() == nil && time.Now().After(d.nextTry) {
		d.create()
	}
	if w := d.writer.Load(); w != nil {
		if err := w.Add(records...); err != nil {
			d.warn(err)
		}
	}
}

// note adds records from any goroutine. The timeline's next write reports any trouble.
func (d *disk) note(records ...recording.Record) {
	if w := d.writer.Load(); w != nil && len(records) > 0 {
		_ = w.Add(records...)
	}
}

// noteAll is note for a list of one kind.
func noteAll[T any, P interface {
	*T
	recording.Record
}](d *disk, list []T) {
	var records []recording.Record
	for i := range list {
		records = append(records, P(&list[i]))
	}
	d.note(records...)
}

// save keeps a file, or notes in the timeline why not.
func (d *disk) save(f recording.File, write func(io.Writer) error) {
	if w := d.writer.Load(); w != nil {
		if err := w.Save(f, write); err != nil {
			if path, ok := errors.AsType[*os.PathError](err); ok {
				err = path.Err
			}
			d.skipped(f, err.Error())
		}
	}
}

func (d *disk) skipped(f recording.File, why string) {
	d.note(&recording.Event{Time: f.Time, Kind: "skipped", Text: f.Name() + " is left out: " + why})
}

func (d *disk) close(at time.Duration) {
	if d.crashes {
		_ = debug.SetCrashOutput(nil, debug.CrashOptions{}) // it cannot fail without a file
	}
	if w := d.writer.Load(); w != nil {
		if err := w.Close(&recording.End{Time: at, Status: -1}); err != nil {
			d.warn(err)
		}
	}
}

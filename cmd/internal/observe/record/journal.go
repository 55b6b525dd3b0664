package record

import (
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/headroom/headroom/internal/recording"
)

const (
	// diskTimeout is the longest that the start or the end of a program waits for the disk.
	diskTimeout = 2 * time.Second
	retryEvery  = 5 * time.Second
	backlog     = 512 // writes that may wait for a slow disk
)

// A journal writes on a goroutine of its own, so that nobody waits for the disk. What it cannot take is dropped.
type journal struct {
	opts    Options
	head    recording.Header
	queue   chan []recording.Record
	end     chan *recording.End
	done    chan struct{}
	writer  atomic.Pointer[recording.Writer] // nil until the run's folder is made
	dropped atomic.Int64

	// For the goroutine that writes, until done is closed.
	nextTry time.Time
	warned  bool
	whole   bool // the last write succeeded
}

func newJournal(opts Options, head recording.Header) *journal {
	j := &journal{opts: opts, head: head, queue: make(chan []recording.Record, backlog),
		end: make(chan *recording.End, 1), done: make(chan struct{})}
	go opts.safely(j.serve)
	return j
}

// add takes records that will not change any more.
func (j *journal) add(records ...recording.Record) {
	select {
	case j.queue <- records:
	default:
		j.dropped.Add(1)
	}
}

func (j *journal) serve() {
	defer close(j.done)
	j.write(nil)
	for {
		select {
		case records := <-j.queue:
			j.write(records)
		case end := <-j.end:
			j.write(nil)
			if w := j.writer.Load(); w != nil {
				j.check(w.Close(end))
			}
			return
		}
	}
}

// write puts records, and all others that wait, in one write.
func (j *journal) write(records []recording.Record) {
	for range len(j.queue) {
		records = append(records, <-j.queue...)
	}
	w := j.writer.Load()
	if w == nil {
		if time.Now().Before(j.nextTry) {
			return
		}
		var err error
		j.nextTry = time.Now().Add(retryEvery)
		if w, err = recording.Create(j.opts.Dir, j.head, j.opts.Budget); !j.check(err) {
			return
		}
		j.writer.Store(w)
		if recording.InMemory(w.Dir()) {
			j.opts.Warn("the recording is on tmpfs, where it counts against the memory limit and may not outlive a restart; use a folder on disk")
		}
	}
	if j.dropped.Swap(0) > 0 {
		records = append(records, &recording.Event{Time: time.Since(j.head.Started), Kind: "gap", Text: "the disk was too slow for some samples"})
	}
	if len(records) > 0 {
		j.check(w.Add(records...))
	}
}

// check warns of the first error.
func (j *journal) check(err error) bool {
	if j.whole = err == nil; err != nil && !j.warned {
		j.warned = true
		j.opts.Warn(fmt.Sprintf("cannot record: %v; the program goes on, and so do attempts to record it", err))
	}
	return err == nil
}

// save keeps a profile. It waits for the disk.
func (j *journal) save(file recording.File, content []byte) error {
	w := j.writer.Load()
	if w == nil {
		return recording.ErrNoRoom
	}
	return w.Save(file, func(to io.Writer) error {
		_, err := to.Write(content)
		return err
	})
}

// addNow is add that waits for the disk.
func (j *journal) addNow(records []recording.Record) error {
	w := j.writer.Load()
	if w == nil {
		return recording.ErrNoRoom
	}
	return w.Add(records...)
}

// close returns the run's folder, or "" if the end of the run did not reach it in time.
func (j *journal) close(end *recording.End) string {
	j.end <- end
	select {
	case <-j.done:
		if w := j.writer.Load(); w != nil && j.whole {
			return w.Dir()
		}
	case <-time.After(diskTimeout):
	}
	return ""
}

// runWithTimeout runs work, which may hang on a disk, and reports whether it ended in time.
func runWithTimeout(d time.Duration, work func()) bool {
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() { _ = recover() }() // a damaged recording must not keep a program from starting
		work()
	}()
	select {
	case <-done:
		return true
	case <-time.After(d):
		return false
	}
}

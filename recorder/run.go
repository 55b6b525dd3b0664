package recorder

import (
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/internal/host/mailbox"
	"github.com/headroom/headroom/internal/measure/selfsample"
	"github.com/headroom/headroom/internal/recording"
)

// stopTimeout bounds the wait for a disk that has hung.
const stopTimeout = 2 * time.Second

// A run is one recording. The timeline and the profiles each have a goroutine, so that neither waits for the other,
// and the snapshot needs neither of them, nor the disk.
type run struct {
	*request
	head      recording.Header
	meter     *selfsample.Meter
	budget    budget
	disk      *disk
	sites     *sites
	snapshots *snapshots
	profiler  *profiler
	gcWatcher *gcWatcher

	woken      chan struct{}
	quit, done chan struct{}
}

func startRun(req *request) *run {
	head := recording.Header{Started: time.Now(), Program: programName(), PID: os.Getpid(), Go: runtime.Version()}
	r := &run{
		request: req, head: head, meter: selfsample.Open(head.Started), disk: &disk{request: req, head: head}, sites: newSites(),
		woken: make(chan struct{}, 1), quit: make(chan struct{}), done: make(chan struct{}),
	}
	r.budget.read = func() (recording.Sample, error) {
		s, _, err := r.meter.Read()
		return s, err
	}
	r.snapshots = &snapshots{run: r}
	r.profiler = &profiler{run: r, tracer: tracer{run: r}, woken: make(chan struct{}, 1)}
	r.gcWatcher = watchGC(head.Started, r.wake)
	cancel := headroom.OnPressure(func(state headroom.State) {
		if r.wake(); state.Pressure == headroom.Critical {
			r.snapshots.take()
		}
	})
	opened := make(chan struct{})
	go func() {
		defer close(r.done)
		defer r.meter.Close()
		defer cancel()
		defer r.gcWatcher.stop()
		r.recovering(r.disk.open)
		close(opened)
		var loops sync.WaitGroup
		loops.Go(func() { r.recovering(r.profiler.loop) })
		r.recovering((&timeline{run: r}).loop)
		loops.Wait()
		r.recovering(func() { r.disk.close(time.Since(head.Started)) })
	}()
	// A program that dies again at once should still have told of its last run.
	mailbox.WaitBriefly(opened)
	return r
}

// programName avoids the first argument, which a program may fill with anything.
func programName() string {
	path, err := os.Executable()
	if err != nil {
		return "program"
	}
	return filepath.Base(path)
}

// recovering keeps a bug of ours from ending the host.
func (r *run) recovering(work func()) {
	defer func() {
		if cause := recover(); cause != nil {
			r.log.Warn("a part of the recorder has stopped, which is a bug in headroom", slog.Any("panic", cause))
		}
	}()
	work()
}

func (r *run) now() time.Duration { return time.Since(r.head.Started) }

// listSites returns a profile's largest sites or, if there is no memory to list them in, the last that were listed.
func (r *run) listSites(l listing) (_ siteList, fresh bool) {
	var stacks []weightedStack
	if r.budget.spend(l.cost, func() { stacks = l.read() }); stacks == nil {
		return r.sites.latestOf(l.kind), false
	}
	return r.sites.name(l.kind, r.now(), stacks), true
}

// wake asks for a sample soon.
func (r *run) wake() { signal(r.woken) }

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (r *run) stop() {
	close(r.quit)
	select {
	case <-r.done:
	case <-time.After(stopTimeout):
	}
}

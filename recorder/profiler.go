package recorder

import (
	"io"
	"log/slog"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"sync"
	"time"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/recording"
)

const (
	// catchUp is how long the program's own collections are given to bring a profile up to date, if nothing presses.
	catchUp = time.Second

	// Collections that we force may take forceAllowance, and then a forceShare of the time.
	forceAllowance = 2 * time.Second
	forceShare     = 200

	// What a profile allocates: the compressor, and a record for each goroutine.
	profileCost   = 2 * bytesize.MiB
	goroutineCost = 768
	// stackCost is what finding the largest sites allocates for each sampled stack.
	stackCost = 1024
	// A goroutine profile stops the world only for two moments, but takes CPU and memory for each goroutine.
	mostGoroutines = 500_000
)

// A demand is a sample that merits profiles.
type demand struct {
	recording.Sample
	reason   recording.Reason
	pressing bool
}

// A profiler takes profiles, one at a time.
type profiler struct {
	*run
	woken chan struct{}

	mu      sync.Mutex
	pending demand

	flight     *trace.FlightRecorder
	forced     time.Duration // spent in collections of ours
	goroutines int64         // at their last profile
}

// ask replaces any demand that waits.
func (p *profiler) ask(d demand) {
	p.mu.Lock()
	p.pending = d
	p.mu.Unlock()
	signal(p.woken)
}

func (p *profiler) demanded() demand {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.pending
}

func (p *profiler) loop() {
	if p.Trace {
		defer p.startFlight()()
	}
	var owed <-chan time.Time
	for {
		select {
		case <-p.quit:
			return
		case <-p.woken:
			if behind := p.take(p.demanded()); behind && owed == nil {
				owed = time.After(catchUp)
			}
		case <-owed:
			owed = nil
			if s, _, err := p.meter.Read(); err == nil && canList(s) {
				p.catchUp(s)
			}
		}
	}
}

func (p *profiler) startFlight() (stop func()) {
	flight := trace.NewFlightRecorder(trace.FlightRecorderConfig{MinAge: 3 * time.Second, MaxBytes: uint64(min(p.Budget/16, 2*bytesize.MiB))})
	if err := flight.Start(); err != nil {
		p.log.Warn("the execution trace is not kept", slog.String("error", err.Error()))
		return func() {}
	}
	p.flight = flight
	return flight.Stop
}

// take goes from the quickest to the slowest, since the kill may be milliseconds away.
// It reports whether the heap profile is still behind the heap.
func (p *profiler) take(d demand) (behind bool) {
	baseline := d.reason == recording.Baseline
	p.noteProcesses(d.Sample)
	if !canList(d.Sample) {
		p.disk.skipped(recording.File{Kind: recording.HeapFile, Time: p.now()}, "there is too little memory left to take it")
		return false
	}
	sites := p.sites.ofHeap(p.now())
	if behind = isBehind(sites, d.Sample); behind && (d.pressing || baseline) && p.mayForce() {
		p.noteSites(sites) // in case the collection does not end in time
		p.force()
		sites, behind = p.sites.ofHeap(p.now()), false
		go p.contain(p.snapshots.amend)
	}
	p.saveHeap(sites, d.Sample, baseline)
	// A collection takes time, in which the room may have gone. And in a burst, the next heap profile says more than the same goroutines again.
	if now, _, err := p.meter.Read(); err == nil && (baseline || len(p.woken) == 0 || now.Goroutines > p.goroutines+p.goroutines/8+fewGoroutines) {
		p.goroutines = now.Goroutines
		p.saveGoroutines(now, baseline)
	}
	if p.flight != nil && !baseline {
		p.disk.save(recording.File{Kind: recording.TraceFile, Time: p.now()}, func(w io.Writer) error {
			_, err := p.flight.WriteTo(w)
			return err
		})
	}
	return behind
}

// catchUp attributes a burst after which no collection has come.
func (p *profiler) catchUp(s recording.Sample) {
	sites := p.sites.ofHeap(p.now())
	if isBehind(sites, s) && p.mayForce() {
		p.force()
		sites = p.sites.ofHeap(p.now())
	}
	p.saveHeap(sites, s, false)
}

// isBehind reports whether a profile misses much of the heap. It is as old as the last collection but one, unless that
// was forced, and what it misses may be garbage or a burst.
func isBehind(profile siteList, s recording.Sample) bool {
	missed := s.Heap - profile.total
	return runtime.MemProfileRate > 0 && missed >= 8*bytesize.MiB && missed >= s.Heap/4
}

// mayForce holds to the promise that observing changes nothing.
func (p *profiler) mayForce() bool {
	return !p.observing && !headroom.Current().Observing && p.forced < forceAllowance+p.now()/forceShare
}

// force may wait through several of the program's own collections, each of which brings the profile nearer.
func (p *profiler) force() {
	began, done, asked := time.Now(), make(chan struct{}), false
	go func() {
		runtime.GC()
		close(done)
	}()
	for waiting := true; waiting; {
		select {
		case <-done:
			waiting = false
		case <-p.woken:
			if asked = true; canList(p.demanded().Sample) {
				p.noteSites(p.sites.ofHeap(p.now()))
			}
		}
	}
	if p.forced += time.Since(began); asked {
		signal(p.woken)
	}
	// A large copy holds up each pause of the collector, so the timeline may get no turn between this and the kill.
	if s, _, err := p.meter.Read(); err == nil {
		p.disk.note(&s)
	}
}

func (p *profiler) now() time.Duration { return time.Since(p.head.Started) }

func (p *profiler) noteSites(list siteList) {
	var records []recording.Record
	for _, site := range list.largest() {
		records = append(records, &site)
	}
	p.disk.note(records...)
}

func (p *profiler) saveHeap(sites siteList, s recording.Sample, baseline bool) {
	p.sites.offerBaseline(sites, baseline)
	p.noteSites(sites)
	file := recording.File{Kind: recording.HeapFile, Time: sites.at, Baseline: baseline}
	switch {
	case runtime.MemProfileRate <= 0:
		p.disk.skipped(file, "the program has turned heap sampling off")
	case p.fits(file, s, profileCost+sites.cost):
		p.disk.save(file, func(w io.Writer) error { return pprof.Lookup("heap").WriteTo(w, 0) })
	}
}

func (p *profiler) saveGoroutines(s recording.Sample, baseline bool) {
	file := recording.File{Kind: recording.GoroutineFile, Time: p.now(), Baseline: baseline}
	if s.Goroutines > mostGoroutines {
		p.disk.skipped(file, "so many goroutines would take too long to list")
		return
	}
	if !p.fits(file, s, profileCost+goroutineCost*s.Goroutines) {
		return
	}
	sites := p.sites.ofGoroutines(file.Time)
	p.sites.offerBaseline(sites, baseline)
	p.noteSites(sites)
	p.disk.save(file, func(w io.Writer) error { return pprof.Lookup("goroutine").WriteTo(w, 0) })
}

// fits reports whether there is memory to take a profile in, so that we never cause the kill that we record.
func (p *profiler) fits(file recording.File, s recording.Sample, cost int64) bool {
	if !hasRoom(s, cost) {
		p.disk.skipped(file, "taking it needs about "+bytesize.Format(cost)+" of memory")
		return false
	}
	return true
}

// hasRoom takes a program that lives well past its limit to have none that is enforced.
func hasRoom(s recording.Sample, cost int64) bool {
	return s.Limit <= 0 || s.Need()+2*cost <= s.Limit || s.Use() > s.Limit+s.Limit/16
}

// canList reports whether there is memory to find the heap's largest sites in. The usual few always fit.
func canList(s recording.Sample) bool {
	stacks, _ := runtime.MemProfile(nil, false)
	cost := int64(stacks) * stackCost
	return cost < bytesize.MiB/2 || hasRoom(s, cost)
}

func (p *profiler) noteProcesses(s recording.Sample) {
	var records []recording.Record
	for _, process := range otherProcesses(p.meter.Group(), s) {
		records = append(records, &process)
	}
	p.disk.note(records...)
}

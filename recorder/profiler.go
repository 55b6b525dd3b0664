package recorder

import (
	"io"
	"runtime"
	"runtime/pprof"
	"sync/atomic"
	"time"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/recording"
)

const (
	// catchUp is how long the program's own GCs are given to bring a profile up to date, unless it is urgent.
	catchUp = time.Second

	// Collections that we force may take forceAllowance, and then a forceShare of the time.
	forceAllowance = 2 * time.Second
	forceShare     = 200
)

// A profileRequest is a sample that merits profiles.
type profileRequest struct {
	recording.Sample
	reason recording.Reason
	urgent bool
}

// A profiler takes profiles, one at a time.
type profiler struct {
	*run
	woken chan struct{}

	pending atomic.Pointer[profileRequest]

	tracer     tracer
	forced     time.Duration // spent in collections of ours
	goroutines int64         // at their last profile
}

// ask replaces any request that waits.
func (p *profiler) ask(d profileRequest) {
	p.pending.Store(&d)
	signal(p.woken)
}

func (p *profiler) loop() {
	var catchUpDue, traceDue <-chan time.Time
	if p.Trace {
		p.tracer.check()
		defer p.tracer.stop()
		traceDue = time.Tick(traceCheckEvery)
	}
	for {
		select {
		case <-p.quit:
			return
		case <-p.woken:
			if behind := p.take(*p.pending.Load()); behind && catchUpDue == nil {
				catchUpDue = time.After(catchUp)
			}
		case <-catchUpDue:
			catchUpDue = nil
			p.catchUp()
		case <-traceDue:
			p.tracer.check()
		}
	}
}

// take goes from the quickest to the slowest, since the kill may be milliseconds away.
// It reports whether the heap profile is still behind the heap.
func (p *profiler) take(d profileRequest) (behind bool) {
	baseline := d.reason == recording.Baseline
	noteAll(p.disk, otherProcesses(p.meter.Group(), d.Sample))
	behind = p.saveHeap(d.Sample, d.urgent || baseline, baseline)
	// In a burst, the next heap profile says more than the same goroutines again.
	if now := int64(runtime.NumGoroutine()); baseline || len(p.woken) == 0 || now > p.goroutines+p.goroutines/8+fewGoroutines {
		p.goroutines = now
		p.saveGoroutines(baseline)
	}
	if !baseline {
		p.tracer.save()
	}
	return behind
}

// catchUp attributes a burst after which no GC has come.
func (p *profiler) catchUp() {
	if s, _, err := p.meter.Read(); err == nil {
		p.saveHeap(s, true, false)
	}
}

// isBehind reports whether a profile misses much of the heap. It is as old as the last GC but one, unless that
// was forced, and what it misses may be garbage or a burst.
func isBehind(profile siteList, s recording.Sample) bool {
	missed := s.Heap - profile.total
	return runtime.MemProfileRate > 0 && missed >= 8*bytesize.MiB && missed >= s.Heap/4
}

// mayForce holds to the promise that observing changes nothing.
func (p *profiler) mayForce() bool {
	return !p.observing && !headroom.Current().Observing && p.forced < forceAllowance+p.now()/forceShare
}

// force may wait through several of the program's own GCs, each of which brings the profile nearer.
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
			asked = true
			if sites, ok := p.listSites(listHeap()); ok {
				noteAll(p.disk, sites.largest())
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

// saveHeap reports whether the profile is behind the heap of s. If urgent, it forces a GC to bring it up to date.
func (p *profiler) saveHeap(s recording.Sample, urgent, baseline bool) (behind bool) {
	file := recording.File{Kind: recording.HeapFile, Time: p.now(), Baseline: baseline}
	if runtime.MemProfileRate <= 0 {
		p.disk.skipped(file, "the program has turned heap sampling off")
		return false
	}
	sites, _, ok := p.list(file, listHeap)
	if behind = ok && isBehind(sites, s); behind && urgent && p.mayForce() {
		noteAll(p.disk, sites.largest()) // in case the GC does not end in time
		p.force()
		file.Time, behind = p.now(), false
		sites, _, ok = p.list(file, listHeap)
		go p.recovering(p.snapshots.amend)
	}
	if ok {
		records, _ := runtime.MemProfile(nil, true)
		p.save(file, sites, s.HeapProfileCost(int64(records)), func(w io.Writer) error { return pprof.Lookup("heap").WriteTo(w, 0) })
	}
	return behind
}

func (p *profiler) saveGoroutines(baseline bool) {
	file := recording.File{Kind: recording.GoroutineFile, Time: p.now(), Baseline: baseline}
	if sites, stacks, ok := p.list(file, listGoroutines); ok {
		// A stack costs no more to write than a record of the heap profile.
		cost := recording.Sample{}.HeapProfileCost(int64(len(stacks)))
		p.save(file, sites, cost, func(w io.Writer) error { return writeGoroutineProfile(w, stacks) })
	}
}

// list tries twice, since a profile may grow between its count and its listing.
func (p *profiler) list(file recording.File, prepare func() listing) (_ siteList, stacks []weightedStack, ok bool) {
	for range 2 {
		if l := prepare(); !p.spend(file, l.cost, func() { stacks = l.read() }) {
			return siteList{}, nil, false
		} else if stacks != nil {
			return p.sites.name(file.Kind, file.Time, stacks), stacks, true
		}
	}
	p.disk.skipped(file, "it is too long to list, or grows too fast")
	return siteList{}, nil, false
}

func (p *profiler) save(file recording.File, sites siteList, cost int64, write func(io.Writer) error) {
	p.sites.offerBaseline(sites, file.Baseline)
	noteAll(p.disk, sites.largest())
	p.spend(file, cost, func() { p.disk.save(file, write) })
}

// spend runs a step in taking a file if the budget allows, or notes why not.
func (p *profiler) spend(file recording.File, cost int64, step func()) bool {
	ran, afterGC := p.budget.spend(cost, step)
	if afterGC && p.mayForce() {
		p.force()
		ran, _ = p.budget.spend(cost, step)
	}
	if !ran {
		p.disk.skipped(file, "taking it may need "+bytesize.Format(cost)+" of memory")
	}
	return ran
}

// Package load sends HTTP requests at a constant rate, through vegeta's library, and measures the server's memory meanwhile.
// It sends only to the targets given: it uses no proxy and follows no redirect.
package load

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/headroom/headroom/internal/bytesize"
)

// The defaults and bounds of Options.
const (
	DefaultMaxInFlight = 1000
	DefaultTimeout     = 30 * time.Second // and a second more for each 4 MiB of the largest body
	MaxRate            = 1e6
	MaxDuration        = 7 * 24 * time.Hour
)

// Options describe a load. Targets, Rate and Duration are required.
type Options struct {
	Targets     []Target      // taken in turn; see NewTarget and ReadTargets
	Rate        float64       // requests a second
	Duration    time.Duration // for which requests are started
	Warmup      time.Duration // of load before the measured time
	Timeout     time.Duration // for a request with its whole answer; see DefaultTimeout if 0
	MaxInFlight int           // requests at once, past which the rate falls; DefaultMaxInFlight if 0
	TLS         *tls.Config   // nil for the system's roots

	Server     Server         // where to read the server's memory; the zero Server reads nothing
	ProfileDir string         // where to put profiles and a trace, if anywhere; it needs Server.URL
	Progress   func(Progress) // is called about once a second, if not nil
}

// Progress is the state of a load that is running.
type Progress struct {
	WarmingUp        bool
	Elapsed          time.Duration
	Requests, Failed int64
}

// Check returns an error if the options describe no load that would end.
func (o Options) Check() error {
	switch {
	case len(o.Targets) == 0:
		return errors.New("there are no targets")
	case !(o.Rate > 0 && o.Rate <= MaxRate):
		return fmt.Errorf("the rate must be above 0 and at most %.0f requests a second", MaxRate)
	case o.Duration <= 0 || o.Duration > MaxDuration:
		return errors.New("the duration must be above 0 and at most 7 days (168h)")
	case o.Warmup < 0 || o.Warmup > MaxDuration:
		return errors.New("the warm-up must be from 0 to 7 days (168h)")
	case o.Timeout < 0:
		return errors.New("the timeout must be above 0")
	case o.MaxInFlight < 0:
		return errors.New("the most requests in flight must be above 0")
	case o.ProfileDir != "" && o.Server.URL == "":
		return errors.New("profiles need the server's pprof URL; give it with --server")
	case o.ProfileDir != "" && o.Duration < MinProfileDuration:
		return fmt.Errorf("profiles need a duration of at least %v", MinProfileDuration)
	}
	return o.Server.check()
}

// Run sends the load and waits for the answers, which takes at most the warm-up, the duration and two timeouts after each.
// Requests that fail are part of the result. If ctx ends, it returns the result so far, with Interrupted set.
// An error means that nothing was sent: the options are wrong, or the server's memory cannot be read where they say.
func Run(ctx context.Context, o Options) (Result, error) {
	if err := o.Check(); err != nil {
		return Result{}, err
	}
	o.MaxInFlight = cmp.Or(o.MaxInFlight, DefaultMaxInFlight)
	o.Timeout = cmp.Or(o.Timeout, defaultTimeout(o.Targets))
	if o.Progress == nil {
		o.Progress = func(Progress) {}
	}
	watcher, err := openWatcher(ctx, o.Server, o.TLS)
	if err != nil {
		return Result{}, err
	}
	defer watcher.close()
	var profiler *profiler
	if o.ProfileDir != "" {
		if profiler, err = newProfiler(ctx, watcher, o.Server, o.ProfileDir); err != nil {
			return Result{}, err
		}
	}
	sender := newSender(ctx, o)
	defer sender.transport.CloseIdleConnections()

	if o.Warmup > 0 {
		sender.send(o.Warmup, func(p Progress) { p.WarmingUp = true; o.Progress(p) })
	}
	finish := watcher.start(ctx, o.Duration)
	var profiling sync.WaitGroup
	if profiler != nil {
		profiling.Go(func() { profiler.run(ctx, o.Duration) })
	}
	result := sender.send(o.Duration, o.Progress)
	if profiling.Wait(); profiler != nil {
		result.Profiles = &profiler.Profiles
	}
	result.Memory = finish(result.Requests)
	return result, nil
}

func defaultTimeout(targets []Target) time.Duration {
	var largest int64
	for _, target := range targets {
		largest = max(largest, target.Body.size)
	}
	return DefaultTimeout + time.Duration(largest/(4*bytesize.MiB))*time.Second
}

// planned is the number of requests due in d, the first of them at once.
func planned(rate float64, d time.Duration) uint64 {
	const roundingError = 1e-6
	return uint64(max(1, math.Ceil(rate*d.Seconds()-roundingError)))
}

// Workload describes the load for a baseline. It leaves out the URLs, whose ports and tokens change from run to run.
func (o Options) Workload() string {
	text := fmt.Sprintf("load at %.6g a second", o.Rate)
	if o.ProfileDir != "" {
		text += ", profiled"
	}
	return text
}

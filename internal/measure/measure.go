// Package measure takes the governor's samples: the kernel's figures, the process's own and the Go runtime's.
package measure

import (
	"runtime"
	"strings"
	"time"

	"github.com/headroom/headroom/cgroup"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/kernel"
	"github.com/headroom/headroom/internal/policy"
)

// A Reading is a sample for the policy, with the detail that only people need.
type Reading struct {
	Sample policy.Sample
	Memory cgroup.Memory
	Own    kernel.Status

	Goal, Stacks, Goroutines int64
}

// Use is what counts against a limit, by kind. Package headroom says what each is.
type Use struct {
	Total, Go, Native, Others, Tmpfs, Kernel, Cache, Swap int64
}

// UseByKind splits the use under the kernel's limit, or only this process's.
func (r *Reading) UseByKind(ownOnly bool) Use {
	use := Use{Total: r.Sample.Own, Tmpfs: r.Own.Shared, Swap: r.Own.Swap}
	if all := r.Memory.Use; !ownOnly {
		use = Use{Total: all.Total, Tmpfs: all.Tmpfs, Kernel: all.Kernel, Cache: r.Sample.Cache, Swap: all.Swap}
	}
	// The group's figures and the process's differ a little, and the parts must still add up.
	anonymous := use.Total - use.Tmpfs - use.Kernel
	use.Go = min(r.Sample.GoResident, anonymous)
	use.Native = min(r.Own.Anonymous, anonymous) - use.Go
	use.Others = anonymous - use.Go - use.Native
	return use
}

// A Sampler measures this process. It is not safe for concurrent use.
type Sampler struct {
	*cgroup.Reader // for Hidden, Kills and Group

	opened  time.Time
	status  *kernel.File
	runtime *runtimeReader
	smaps   *kernel.Smaps
	native  NativeEstimate
	self    kernel.Proc
	stall   StallDetector
}

// Open returns a Sampler that reads below root, as cgroup.Open does. Like it, it returns one even with an error.
func Open(root string) (*Sampler, error) {
	limits, err := cgroup.Open(root)
	s := &Sampler{opened: time.Now(), Reader: limits, runtime: newRuntimeReader()}
	s.self = kernel.FS(root).Self()
	s.status, _ = kernel.Open(s.self.Path("status")) // cgroup.Open has told what is wrong with it
	s.smaps, _ = s.self.OpenSmaps()                  // without it the estimate is only rougher
	return s, err
}

// Close closes the Sampler's files.
func (s *Sampler) Close() {
	_ = s.Reader.Close() // it only ever read
	s.status.Close()
	s.smaps.Close()
}

// maxDrift is how much the process may grow or shrink during a reading before its figures no longer belong together.
const maxDrift = 2 * bytesize.MiB

// Read takes a sample. It does not allocate and does not stop the world.
func (s *Sampler) Read() (r Reading, err error) {
	var began time.Time
	for range 3 {
		began = time.Now()
		var drift int64
		if r, drift, err = s.readOnce(); err != nil {
			return Reading{}, err
		}
		if drift <= maxDrift {
			break
		}
	}
	sample := &r.Sample
	sample.Now, sample.Cost = time.Since(s.opened), time.Since(began)

	if r.Own.Anonymous == 0 { // no /proc: Go's own figure is the best there is
		r.Own.Anonymous = sample.Go.Mapped
	}
	sample.CPU, sample.Descriptors = processCPU(), policy.Descriptors{Slots: r.Own.DescriptorSlots, Limit: descriptorLimit()}
	sample.Own, sample.Swapped = r.Own.Anonymous+r.Own.Shared, r.Own.Swap
	sample.GoResident = r.Own.Anonymous - s.native.Update(r.Own.Anonymous, sample.Go.Mapped, sample.Now, s.probe)
	if !r.Memory.UseKnown {
		r.Memory.Use = cgroup.Use(r.Own.Use())
	}
	Describe(sample, r.Memory)
	sample.Stalled = s.stall.Update(s.self, r.Memory.Use, sample.Now)
	return r, nil
}

func (s *Sampler) readOnce() (r Reading, drift int64, err error) {
	before, err := s.status.Status()
	if err != nil {
		return r, 0, err
	}
	r.Sample.Go = s.runtime.read()
	r.Goal, r.Stacks = s.runtime.count(metricGoal), s.runtime.count(metricStacks)
	r.Goroutines = int64(runtime.NumGoroutine()) // the metric counts the runtime's own too, which no profile lists
	if r.Memory, err = s.Reader.Read(); err != nil {
		return r, 0, err
	}
	r.Own, err = s.status.Status()
	return r, max(r.Own.Anonymous-before.Anonymous, before.Anonymous-r.Own.Anonymous), err
}

// Describe fills in the part of a sample that the kernel's figures give.
func Describe(sample *policy.Sample, memory cgroup.Memory) {
	use := kernel.Use(memory.Use)
	sample.Limit, sample.Use, sample.KernelUse = memory.Limit, use.Total, use.Kernel
	sample.Cache, sample.Refaulted = use.Cache(), use.Refaulted
	switch {
	case memory.Source == cgroup.Host:
		sample.Kind = policy.Shared
	case strings.HasSuffix(memory.File, "memory.high"):
		sample.Kind = policy.Throttles
	default:
		sample.Kind = policy.Kills
	}
}

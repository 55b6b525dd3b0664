package inspected

import (
	"time"

	"github.com/google/pprof/profile"

	"github.com/headroom/headroom/cmd/internal/inspect"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
)

// A Builder makes a pprof profile from stacks. Names are made safe, since pprof prints them as they are.
type Builder struct {
	profile.Profile
	locations map[inspect.Frame]*profile.Location
	functions map[[2]string]*profile.Function
}

func newBuilder() *Builder {
	b := &Builder{locations: map[inspect.Frame]*profile.Location{}, functions: map[[2]string]*profile.Function{}}
	b.TimeNanos = time.Now().UnixNano()
	// With these set, pprof looks for no executable.
	b.Mapping = []*profile.Mapping{{ID: 1, HasFunctions: true, HasFilenames: true, HasLineNumbers: true, HasInlineFrames: true}}
	return b
}

// HeapProfile starts with what the program's own heap profile has; p may be nil. Like its alloc and inuse, each of the
// other views gets two more values, NAME_objects and NAME_space.
func HeapProfile(p *inspect.Profile, views ...string) *Builder {
	b := newBuilder()
	b.PeriodType = &profile.ValueType{Type: "space", Unit: "bytes"}
	for _, view := range append([]string{"alloc", "inuse"}, views...) {
		b.SampleType = append(b.SampleType,
			&profile.ValueType{Type: view + "_objects", Unit: "count"}, &profile.ValueType{Type: view + "_space", Unit: "bytes"})
	}
	if p == nil {
		return b
	}
	b.Period = p.Rate
	for _, a := range p.Allocations {
		b.Add(a.Stack, a.AllocObjects, a.AllocBytes, a.InUseObjects, a.InUseBytes).NumLabel = map[string][]int64{"bytes": {a.Size}}
	}
	return b
}

// GoroutineProfile starts with what the program's own goroutine profile has, but for labels.
func GoroutineProfile(groups []inspect.Goroutines) *Builder {
	b := newBuilder()
	b.PeriodType, b.Period = &profile.ValueType{Type: "goroutine", Unit: "count"}, 1
	b.SampleType = append(b.SampleType, b.PeriodType)
	for _, g := range groups {
		b.Add(g.Stack, int64(g.Count))
	}
	return b
}

// Add adds a sample. Values that are not given are 0.
func (b *Builder) Add(stack inspect.Stack, values ...int64) *profile.Sample {
	sample := &profile.Sample{Value: make([]int64, len(b.SampleType))}
	copy(sample.Value, values)
	for _, frame := range stack {
		sample.Location = append(sample.Location, b.location(frame))
	}
	b.Sample = append(b.Sample, sample)
	return sample
}

func (b *Builder) location(frame inspect.Frame) *profile.Location {
	if known := b.locations[frame]; known != nil {
		return known
	}
	key := [2]string{frame.Function, frame.File}
	if b.functions[key] == nil {
		b.functions[key] = &profile.Function{ID: uint64(len(b.Function) + 1), Name: tty.Safe(frame.Function), Filename: tty.Safe(frame.File)}
		b.Function = append(b.Function, b.functions[key])
	}
	b.locations[frame] = &profile.Location{
		ID: uint64(len(b.Location) + 1), Mapping: b.Mapping[0], Line: []profile.Line{{Function: b.functions[key], Line: int64(frame.Line)}},
	}
	b.Location = append(b.Location, b.locations[frame])
	return b.locations[frame]
}

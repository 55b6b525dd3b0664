package heapreport

import (
	"compress/gzip"
	"errors"
	"io"
	"slices"

	"github.com/google/pprof/profile"

	"github.com/headroom/headroom/cmd/internal/inspect"
	"github.com/headroom/headroom/cmd/internal/ui/files"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
)

const gzipComment = "headroom heap"

// ProfileFile is what WriteProfile writes: it opens with a gzip header that has a comment.
var ProfileFile = files.Output{
	Noun: "profile", Example: "heap.pprof", Opening: "\x1f\x8b\x08\x10\x00\x00\x00\x00\x00\xff" + gzipComment,
}

// WriteProfile writes a profile for "go tool pprof". Its default view, held_space, has the holders' paths as stacks.
// The four views of the program's own heap profile have the stacks that allocated.
func (h Heap) WriteProfile(w io.Writer) error {
	b := builder{locations: map[inspect.Frame]*profile.Location{}, functions: map[[2]string]*profile.Function{}}
	b.DefaultSampleType, b.PeriodType = "held_space", &profile.ValueType{Type: "space", Unit: "bytes"}
	// With these set, pprof looks for no executable.
	b.Mapping = []*profile.Mapping{{ID: 1, HasFunctions: true, HasFilenames: true, HasLineNumbers: true, HasInlineFrames: true}}
	for _, view := range []string{"alloc", "inuse", "held"} {
		b.SampleType = append(b.SampleType, &profile.ValueType{Type: view + "_objects", Unit: "count"}, &profile.ValueType{Type: view + "_space", Unit: "bytes"})
	}
	for _, note := range h.Notes {
		b.Comments = append(b.Comments, tty.Safe(note))
	}
	for i := range h.Holders {
		holder := &h.Holders[i]
		b.add(pathStack(holder), 0, 0, 0, 0, holder.Objects, holder.Bytes).Label = map[string][]string{"root": {holder.Root}}
	}
	if h.Profile != nil {
		b.Period = h.Profile.Rate
		for _, a := range h.Profile.Allocations {
			b.add(a.Stack, a.AllocObjects, a.AllocBytes, a.InUseObjects, a.InUseBytes, 0, 0).NumLabel = map[string][]int64{"bytes": {a.Size}}
		}
	}
	zip := gzip.NewWriter(w)
	zip.Comment = gzipComment
	return errors.Join(b.WriteUncompressed(zip), zip.Close())
}

// pathStack names each step by the path so far, since pprof would take all fields of one name for one function.
func pathStack(holder *inspect.Holder) inspect.Stack {
	steps := stepsOf(holder)
	stack := make(inspect.Stack, len(steps))
	for i := range steps {
		stack[i].Function = join(steps[:i+1])
	}
	slices.Reverse(stack)
	stack[0].Function = holder.Path
	if at := holder.Location; at != nil {
		stack[0].File, stack[0].Line = at.File, at.Line
	}
	return stack
}

type builder struct {
	profile.Profile
	locations map[inspect.Frame]*profile.Location
	functions map[[2]string]*profile.Function
}

func (b *builder) add(stack inspect.Stack, values ...int64) *profile.Sample {
	sample := &profile.Sample{Value: values}
	for _, frame := range stack {
		sample.Location = append(sample.Location, b.location(frame))
	}
	b.Sample = append(b.Sample, sample)
	return sample
}

func (b *builder) location(frame inspect.Frame) *profile.Location {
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

package heapreport

import (
	"compress/gzip"
	"errors"
	"io"
	"slices"

	"github.com/headroom/headroom/cmd/internal/inspect"
	"github.com/headroom/headroom/cmd/internal/observe/inspected"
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
	b := inspected.HeapProfile(h.Profile, "held")
	b.DefaultSampleType = "held_space"
	for _, note := range h.Notes {
		b.Comments = append(b.Comments, tty.Safe(note))
	}
	for i := range h.Holders {
		holder := &h.Holders[i]
		b.Add(pathStack(holder), 0, 0, 0, 0, holder.Objects, holder.Bytes).Label = map[string][]string{"root": {holder.Root}}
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
		stack[i].Function = join(steps[:i+1]...)
	}
	slices.Reverse(stack)
	if at := holder.Location; at != nil {
		stack[0].File, stack[0].Line = at.File, at.Line
	}
	return stack
}

package report

import (
	"cmp"

	"github.com/headroom/headroom/internal/recording"
)

// A Layer is one kind of memory in a sample.
type Layer struct {
	Name   string
	Colour string // one of those in htmlpage's stylesheet
	About  string
	Bytes  int64
}

// Layers divides what a sample has in use into parts that do not overlap, in the same order for every sample.
// Where nothing was measured from the kernel, they are the runtime's own account. Page cache is not among them.
func Layers(s recording.Sample) [13]Layer {
	inGo, unsplit := max(s.Go, 0), max(s.Unsplit, 0)
	if inGo == 0 && unsplit == 0 {
		inGo = max(cmp.Or(s.Mapped, max(s.Heap, s.Live)+s.Stacks), 0)
	}
	var rest int64 // beside Go's own figure, only a URL leaves memory unsplit
	if inGo > 0 {
		rest, unsplit = unsplit, 0
	}
	// The runtime counts pages that it has not touched, so its figures may exceed what is resident.
	take := func(size int64) int64 {
		size = min(max(size, 0), inGo)
		inGo -= size
		return size
	}
	live := s.Live
	if s.Heap > 0 {
		live = min(live, s.Heap)
	}
	stacks := take(s.Stacks)
	live = take(live)
	// What the sample does not divide keeps a name that says so.
	var whole, heap, beyondLive int64
	switch firstCycle := s.Allocated > 0 && s.Cycles == 0; {
	case s.Heap <= 0 && s.Live <= 0:
		whole = take(inGo)
	case s.Heap <= 0:
		beyondLive = take(inGo)
	case s.Live <= 0 && !firstCycle:
		heap = take(s.Heap)
	}
	newer := take(s.Heap - live - heap)
	return [...]Layer{
		{"live heap", "blue", "objects that the last collection found in use", live},
		{"heap, live and garbage", "blue", "Go's objects", heap},
		{"Go", "blue", "all that the runtime holds", whole},
		{"stacks", "teal", "of goroutines", stacks},
		{"new or garbage", "sky", "objects that no collection has found in use yet", newer},
		{"garbage and runtime", "sky", "all else that the runtime holds", beyondLive},
		{"free heap and runtime", "mist", "what Go keeps for reuse, and its bookkeeping", inGo},
		{"outside Go", "amber", "cgo and mmap, which no heap profile shows", max(s.Native, 0)},
		{"rest of RSS", "grey", "mapped files, cgo and mmap, which a URL does not tell apart", rest},
		{"the program", "blue", "Go's memory and the rest, not told apart", unsplit},
		{"other processes", "violet", "under the same limit", max(s.Others, 0)},
		{"tmpfs", "olive", "files that live in memory", max(s.Tmpfs, 0)},
		{"kernel", "rose", "socket buffers, page tables and the like", max(s.Kernel, 0)},
	}
}

// Use returns the sum of a sample's Layers.
func Use(s recording.Sample) (sum int64) {
	for _, layer := range Layers(s) {
		sum += layer.Bytes
	}
	return sum
}

// CollectorShare returns the part of the CPU time between two samples that collection took, from 0 to 1.
func CollectorShare(from, to recording.Sample) float64 {
	collector, program := max(to.CollectorCPU-from.CollectorCPU, 0), max(to.ProgramCPU-from.ProgramCPU, 0)
	return float64(collector) / max(float64(collector)+float64(program), 1)
}

// partColours are those of the parts of an account, to match the layers. Any other is grey.
var partColours = map[string]string{
	"processes": "blue", "garbage": "sky", "free heap": "mist", "cache": "sand",
}

func partColour(name string) string {
	for _, layer := range Layers(recording.Sample{}) {
		if layer.Name == name {
			return layer.Colour
		}
	}
	return cmp.Or(partColours[name], "grey")
}

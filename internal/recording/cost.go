package recording

import (
	"math/bits"

	"github.com/headroom/headroom/internal/bytesize"
)

// The costs here are bytes that a capture allocates in the program, garbage included, since no GC may come in time.
// They follow runtime/mprof.go, runtime/pprof and runtime/trace.go of Go 1.26 and 1.27.

const (
	// DefaultStackDepth is the most frames in a profile's stack, unless GODEBUG sets profstackdepth.
	DefaultStackDepth = 128
	// SmallCapture is a cost that needs no check: an ordinary request may take as much.
	SmallCapture = bytesize.MiB / 2

	gzipCost = 5 * bytesize.MiB / 4
)

// GoroutineListCost is for runtime.GoroutineProfile. For each goroutine it takes the caller's record of 32 frames and
// 16 bytes to sort it by, the runtime's own record, and a copy of the whole stack.
func GoroutineListCost(goroutines, depth int64) int64 {
	return goroutines * (256 + 16 + 24 + stackCopyCost(depth))
}

// GoroutineProfileCost is for pprof's goroutine profile, as protobuf or with debug=1.
func GoroutineProfileCost(goroutines, depth int64) int64 {
	return gzipCost + goroutines*GoroutineCost(depth)
}

// GoroutineCost is what one goroutine adds to that profile: a record, a copy of the stack, and a map key. The key is the
// stack in hexadecimal, at up to 15 bytes a frame, in a buffer that grows by append; fmt boxes each frame.
func GoroutineCost(depth int64) int64 { return 256 + stackCopyCost(depth) + depth*(8+44) }

// stackCopyCost rounds up, as size classes do by less.
func stackCopyCost(depth int64) int64 { return 8 << bits.Len64(uint64(max(depth, 1)-1)) }

// GoroutineDumpCost is for debug=2, which prints up to 100 frames of about 200 bytes for each goroutine. It tries buffers
// from 1 MiB to 64 MiB, each twice the last.
func GoroutineDumpCost(goroutines int64) int64 {
	return min(bytesize.MiB+4*100*200*goroutines, 128*bytesize.MiB)
}

// HeapProfileCost is for pprof's heap profile of so many records. Each takes a copy of its stack and the symbols of the
// frames that are new. Two thirds of that is garbage at once, which a GOMEMLIMIT clears in time.
func (s Sample) HeapProfileCost(records int64) int64 {
	if s.keepsToMemoryLimit() {
		return gzipCost + records*768
	}
	return gzipCost + records*2304
}

// HeapTextCost is for the heap profile with debug=1, in which fmt boxes five values for each frame. It allows for 40
// frames a record, which is above the mean of real programs.
func HeapTextCost(records int64) int64 { return 64*bytesize.KiB + records*40*96 }

// TraceCost is for the execution tracer, before any event: its buffers, and the status and stack of each goroutine.
func TraceCost(goroutines int64) int64 { return 2*bytesize.MiB + goroutines*512 }

// HasRoom reports whether a capture takes at most half of the memory that is left. A program that lives well past its
// limit has none that is enforced.
func (s Sample) HasRoom(cost int64) bool {
	return s.Limit <= 0 || cost <= SmallCapture || s.Need()+2*cost <= s.Limit && !s.goalPassesLimit(cost) || s.Use() > s.Limit+s.Limit/16
}

// goalPassesLimit reports whether a heap goal that fits would cease to, were a GC to find a capture alive.
func (s Sample) goalPassesLimit(cost int64) bool {
	atGoal := s.Use() + max(s.Goal-s.Heap, 0)
	return !s.keepsToMemoryLimit() && atGoal <= s.Limit && atGoal+cost+cost/100*max(s.GCPercent, 100) > s.Limit
}

// CaptureBudget is the most that captures may hold while nobody watches. They come as memory rises, so what is free now
// may be gone before they end. Only the last 5% of the limit is sure to stay free in a program that fits, and they take
// 4%. The least is room for one heap and one goroutine profile.
func (s Sample) CaptureBudget() int64 { return max(s.Limit/25, s.Use()/25, 4*bytesize.MiB) }

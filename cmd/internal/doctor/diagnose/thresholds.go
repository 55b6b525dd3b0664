package diagnose

import (
	"time"

	"github.com/headroom/headroom/internal/bytesize"
)

// thresholds are the figures by which evidence is judged. A test doubles and halves each.
type thresholds struct {
	// Shares of the memory in use, of a heap or of the goroutines.
	Part float64 // less is not what fills it
	Lead float64 // less is only a hint
	Most float64 // less leaves room for another cause

	// Shares of the limit.
	Matters float64 // a part that is worth a word while nothing is short
	Full    float64 // a live heap that leaves the collector too little
	Tight   float64 // use from which a kill is one step

	// Sizes, which count where no limit gives a scale, or because the runtime's own costs do not scale.
	Noise int64 // the error of a heap profile, and the runtime's fixed costs
	Large int64 // more than a binary, the C library and an idle heap explain
	Block int64 // one object, or one request to the system, that is a suspect by itself

	// The course of a figure in time.
	Rise  float64       // growth, as a share of where it began
	Level float64       // change that counts as none
	Pause float64       // a climb has ended when it has stood for this many times what its pace allowed
	Brief int           // readings too few to have hidden an earlier pause
	Young time.Duration // a run in which loading data looks like a leak
	Start time.Duration // a run that never got past its start

	// Goroutines.
	Few         int   // from this many calls at once, their number is the trouble and not their size
	Crowd       int   // in one function, worth a look
	Throng      int   // in one function, a fault unless something explains them
	Horde       int   // in all, more than clients or a pool explain
	Stuck       int   // minutes of waiting that no queue explains
	ObjectsEach int64 // that work in flight holds; what is kept has more
	BytesEach   int64 // of heap or stack, which a goroutine has only for a reason

	// The collector.
	Runway   float64       // room above the live heap, as a share of it, below which a limit sets the pace
	Duty     float64       // of the time in which a collection is running
	CPU      float64       // that collection takes
	Gap      time.Duration // between collections that come too often
	Turnover int64         // allocated over kept
	Rate     int64         // bytes allocated each second
	Sizes    int           // of buffer from one line, which show one for each piece of work

	// The page cache.
	Stall float64 // of the time in which work waited for memory
	Turns float64 // times that all of the memory was read back, since the cgroup was made

	Reserved float64 // virtual over resident size
}

var threshold = thresholds{
	Part: 0.25, Lead: 0.4, Most: 0.55,
	Matters: 0.2, Full: 0.75, Tight: 0.92,
	Noise: 8 * bytesize.MiB, Large: 32 * bytesize.MiB, Block: 128 * bytesize.MiB,
	Rise: 0.25, Level: 0.025, Pause: 4, Brief: 10, Young: 10 * time.Minute, Start: time.Minute,
	Few: 4, Crowd: 32, Throng: 200, Horde: 10_000, Stuck: 2, ObjectsEach: 64, BytesEach: 32 * bytesize.KiB,
	Runway: 0.3, Duty: 0.35, CPU: 0.15, Gap: 100 * time.Millisecond, Turnover: 20, Rate: 30 * bytesize.MiB, Sizes: 24,
	Stall: 0.05, Turns: 1.5,
	Reserved: 5,
}

// reaches reports whether part is at least that share of whole.
func reaches[N ~int | ~int64](part N, share float64, whole N) bool {
	return float64(part) >= share*float64(whole)
}

// shareOf is part over whole, between 0 and 1.
func shareOf[N ~int | ~int64](part, whole N) float64 {
	return max(min(float64(part)/float64(max(whole, 1)), 1), 0)
}

// scaled is size times factor, within what can be printed.
func scaled(size int64, factor float64) int64 { return int64(min(float64(size)*factor, bytesize.Max)) }

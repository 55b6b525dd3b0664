package recorder

import (
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/recording"
)

// ownMemory is what the recorder takes with no capture: its goroutines, its buffers and the runtime's heap sampling.
const ownMemory = 3 * bytesize.MiB / 4

// allowance is [recording.Sample.CaptureBudget], or less where that would not fit in 5% of the limit beside ownMemory.
// The least has no room for a pprof file, but lists the largest sites, which the timeline keeps.
func allowance(s recording.Sample) int64 {
	return min(s.CaptureBudget(), max(max(s.Limit, s.Use())/20-ownMemory, 3*recording.SmallCapture/2))
}

// A budget keeps the memory of all captures within their allowance, so that the recorder never causes the kill that it
// records. What a capture allocated counts until a GC has ended: a program may never run one.
type budget struct {
	read func() (recording.Sample, error)

	mu      sync.Mutex
	running int64 // the costs of the captures under way
	garbage int64
	cycles  int64 // of the GC, when the last capture ended
}

// spend runs a capture that allocates at most cost bytes, if that fits now. If not, afterGC says whether it would after a GC.
func (b *budget) spend(cost int64, capture func()) (ran, afterGC bool) {
	before, err := b.read()
	if err != nil {
		return false, false
	}
	b.mu.Lock()
	if before.Cycles > b.cycles {
		b.garbage = 0
	}
	fits := func(held int64) bool {
		return before.Limit <= 0 || (cost <= recording.SmallCapture || before.HasRoom(b.running+cost)) && held+cost <= allowance(before)
	}
	if !fits(b.running + b.garbage) {
		defer b.mu.Unlock()
		return false, fits(b.running)
	}
	b.running += cost
	b.mu.Unlock()

	capture()

	after, err := b.read()
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.running -= cost; err == nil {
		b.garbage, b.cycles = b.garbage+min(cost, after.Allocated-before.Allocated), after.Cycles
	}
	return true, false
}

// stackDepth is the most frames that the runtime copies for a goroutine. It reads the setting only as it starts.
var stackDepth = func() int64 {
	depth := int64(recording.DefaultStackDepth)
	for setting := range strings.SplitSeq(os.Getenv("GODEBUG"), ",") {
		if value, ok := strings.CutPrefix(setting, "profstackdepth="); ok {
			n, _ := strconv.ParseInt(value, 10, 32) // the runtime ignores a bad one too
			depth = max(depth, min(n, 1024))
		}
	}
	return depth
}()

package policy

import (
	"time"

	"github.com/headroom/headroom/internal/bytesize"
)

const (
	refaultWindow = 250 * time.Millisecond
	refaultShare  = 0.02 // of the limit a second; less is the ordinary turnover of a cache
	refaultGain   = 4    // each byte read back stands for more that are missing and have not been asked for yet
	fullShare     = 0.90 // under this much use and cache, it is not our limit that drops files

	// The room made for files is taken back slowly, to learn whether they still need it.
	cacheHold = 10 * time.Second
	cacheFall = time.Minute
)

// cacheState estimates how much of the page cache is in use. Clean cache costs nothing to drop, unless it is read
// back as fast as it is dropped: that kills nothing, but stalls the program.
type cacheState struct {
	refaultRate float64
	thrashing   bool
	calm        streak
	hot         int64
}

func (m *cacheState) update(previous, now Sample, b bound, elapsed time.Duration) (hot int64) {
	refaulted := increase(previous.Refaulted, now.Refaulted)
	if elapsed > 0 {
		m.refaultRate += (float64(refaulted)/elapsed.Seconds() - m.refaultRate) * weight(elapsed, refaultWindow)
	}
	isFull := b.limit > 0 && now.Use+now.Cache >= share(b.limit, fullShare)
	m.thrashing = isFull && m.refaultRate > max(refaultShare*float64(b.limit), bytesize.MiB)
	m.calm.update(!m.thrashing, elapsed)
	switch {
	case m.thrashing:
		m.hot = max(m.hot, now.Cache) + refaultGain*refaulted
	case m.calm.lasted(cacheHold):
		m.hot = min(m.hot-share(m.hot, weight(elapsed, cacheFall)), now.Cache)
	}
	m.hot = clamp(m.hot, 0, b.limit-b.need)
	return m.hot
}

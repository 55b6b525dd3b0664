package routecost

import (
	"sort"
	"time"
)

// A slow route beside an expensive one cannot be told from it within Patience, and is then estimated far too high. So an
// estimate may delay a request, but while the process is calm it takes proof to refuse one.
const (
	// The process is calm while requests hold under this share of the memory, and none has been refused for so long.
	calmShare, calmAfter = 0.7, time.Second
	// Requests are trusted until they are proved to need this share.
	trustedShare = 0.85
	// A route that is this quick has rounds in which to grow. So while much is held that may be its own, though the proof
	// has gone to another, it is trusted with only so many times the load that it has run, or half that if
	// its allocation is confirmed.
	quickUnder, quickGrowth = 1200 * time.Millisecond, 3
	// A queue that is proved to need this many times the memory is more than the backlog of a slow start.
	overloadFactor = 6

	// A collection also finds garbage: some bytes, and what the process allocates in about this time.
	strayBytes, markTime = 256 << 10, 15 * time.Millisecond
	// A route accounts for this many times what its requests allocate, and for one request more.
	accountsFor = 1.25
)

// A recentPeak is the most that collections have found of the requests, in the last second or two.
type recentPeak struct {
	current, last float64
	from          time.Duration
}

func (p *recentPeak) most() float64 { return max(p.current, p.last) }

// age begins a new second, with what is still held.
func (p *recentPeak) age(held float64, now time.Duration) {
	if now-p.from >= time.Second {
		*p = recentPeak{held, p.current, now}
	}
}

// pooled is the dearest request that has lately ended. A sync.Pool may keep its buffers for two collections more.
type pooled struct {
	route  *Route
	bytes  float64
	cycles int // for which they may yet be found
}

func (p *pooled) note(r *Route, bytes float64) {
	if p.cycles == 0 || bytes >= p.bytes || r == p.route {
		*p = pooled{r, bytes, 3}
	}
}

// least returns what a request has lately been proved to hold.
func (r *Route) least() float64 {
	proved := max(r.holding.round.proved, r.holding.last.proved)
	if r.Settled() {
		return min(proved, r.allocation.peak())
	}
	return proved
}

// prove finds how much of what a collection found each route must hold. Those that have allocated most account for it first.
func (m *Model) prove() {
	sort.Slice(m.active, func(i, j int) bool { return m.active[i].allocation.portion() > m.active[j].allocation.portion() })
	rest := m.found - strayBytes - m.background.overall*markTime.Seconds()
	if p := &m.pooled; p.cycles > 0 {
		if p.cycles--; !p.route.active || max(p.route.holding.sinceGC, p.route.holding.before) == 0 {
			rest -= p.bytes
		}
	}
	for _, r := range m.active {
		h := &r.holding
		load := max(h.sinceGC, h.before) // this collection may have begun before the last was noticed
		if load == 0 || r.Declared {
			continue
		}
		h.round.proved = max(h.round.proved, min(rest/load, max(r.allocation.peak(), r.mostEach(m.read))))
		if r.streams > 0 && !r.anyEnded { // the proof came from these, and a stream costs what it holds
			holds := max(rest/r.streams, 0)
			h.round.proved, h.last.proved = min(h.round.proved, holds), min(h.last.proved, holds)
		}
		if r.Tried() {
			rest -= (load*accountsFor + 1) * max(r.allocation.peak(), r.held())
		}
	}
}

// acquit drops the proof against untried routes, since the one that has just been tried may account for it.
func (m *Model) acquit(tried *Route) {
	for _, r := range m.active {
		if !r.Tried() && r != tried {
			r.holding.round.proved = 0
		}
	}
}

// trusts reports whether an overdue request fits by what is proved. Those that are overdue come at the pace at which they
// arrived, so they do not peak together.
func (m *Model) trusts(request Request, ceiling int64) bool {
	r, room := request.Route, m.forRequests(ceiling)*trustedShare
	growth := (r.load + request.Weight) / max(r.holding.level, 1)
	took := r.allocation.duration()
	hasty := took < quickUnder && growth > quickGrowth || r.allocation.confirmed && took < leastStreamAge && growth > quickGrowth/2.0
	if !m.Calm(ceiling) || m.read < r.swampedUntil || hasty && growth*m.recent.most() > room {
		return false
	}
	need := m.recent.most() + request.Weight*r.least()
	for _, r := range m.active {
		unseen := max(r.load-r.holding.level, 0)
		if r.Settled() { // its swings are in the recent peak
			unseen = r.trusted
		}
		need += unseen * r.least()
	}
	return need < room
}

// Calm reports that memory has not lately been short, by measurement and not by estimate.
func (m *Model) Calm(ceiling int64) bool {
	return m.read >= m.calmFrom && m.recent.most() < m.forRequests(ceiling)*calmShare
}

// Refused tells that a request was turned away.
func (m *Model) Refused() {
	if m.calmFrom = max(m.calmFrom, m.read+calmAfter); m.read < m.hush.until {
		m.discountConnection()
	}
}

package gate

import (
	"hash/maphash"
	"math"
	"sort"
	"strings"
	"sync/atomic"
)

const (
	// The table is a set-associative cache, so it is bounded, and is read with no lock.
	routeSets, routeWays = 128, 8
	longestRouteName     = 200
)

// A Route is a kind of request, whose cost the gate learns.
type Route struct {
	name    string
	hash    uint64
	guessed bool
	lanes   [laneCount]atomic.Pointer[lane] // made under the gate's lock
}

type routeTable struct {
	seed  maphash.Seed
	sets  [routeSets][routeWays]atomic.Pointer[Route]
	other Route
	// The hashes of guesses that were seen once, as in TinyLFU's doorkeeper. Most junk is never seen again.
	seenOnce [routeSets * routeWays]atomic.Uint32
}

// Route returns the route of a name that the program chose.
func (g *Gate) Route(name string) *Route {
	name = name[:min(len(name), longestRouteName)]
	hash := maphash.String(g.routes.seed, name)
	if r := g.routes.find(hash); r != nil {
		return r
	}
	if r := g.addRoute(&Route{name: strings.Clone(name), hash: hash}); r != nil {
		return r
	}
	return &g.routes.other
}

// GuessedRoute returns the route of a name that comes from a client. It is nil unless the name has been seen before.
func (g *Gate) GuessedRoute(name []byte) *Route {
	t := &g.routes
	name = name[:min(len(name), longestRouteName)]
	hash := maphash.Bytes(t.seed, name)
	r := t.find(hash)
	if mark := uint32(hash >> 32); r == nil && t.seenOnce[hash%uint64(len(t.seenOnce))].Swap(mark) == mark {
		return g.addRoute(&Route{name: string(name), hash: hash, guessed: true})
	}
	return r
}

// OtherRoute returns the route of requests that have none of their own.
func (g *Gate) OtherRoute() *Route { return &g.routes.other }

// find goes by the hash alone. Its seed is secret, so two names share one with a chance of 2⁻⁶⁴.
func (t *routeTable) find(hash uint64) *Route {
	set := &t.sets[hash%routeSets]
	for i := range set {
		if r := set[i].Load(); r == nil || r.hash == hash {
			return r
		}
	}
	return nil
}

// addRoute puts r in the place of the route that is worth least. It returns nil if none may go.
func (g *Gate) addRoute(r *Route) *Route {
	g.mu.Lock()
	defer g.mu.Unlock()
	set, place, least := &g.routes.sets[r.hash%routeSets], -1, math.Inf(1)
	for i := range set {
		old := set[i].Load()
		if old == nil {
			place = i
			break
		}
		if old.hash == r.hash {
			return old
		}
		if worth := old.worth(); worth < least && (old.guessed || !r.guessed) {
			place, least = i, worth
		}
	}
	if place < 0 {
		return nil
	}
	set[place].Store(r)
	return r
}

// worth returns what would be lost with a route: its evidence, and above all the knowledge that it is expensive.
func (r *Route) worth() (bytes float64) {
	for i := range r.lanes {
		if l := r.lanes[i].Load(); l != nil {
			if l.Running() > 0 || l.line.Len() > 0 {
				return math.Inf(1)
			}
			bytes += float64(l.admitted) * float64(max(l.Cost(l.weight), Negligible))
		}
	}
	return bytes
}

// RouteCounts are a route's figures for people.
type RouteCounts struct {
	Name              string
	Cost              int64 // bytes that a request like the last holds; of its dearest kind, if bodies differ
	Declared          bool  // that is what the program said
	Running, Waiting  int
	Admitted, Refused int64
}

// Routes returns the figures of each route that has had a request, by name.
func (g *Gate) Routes() (all []RouteCounts) {
	g.mu.Lock()
	add := func(r *Route) {
		c := RouteCounts{Name: r.name}
		for i := range r.lanes {
			if l := r.lanes[i].Load(); l != nil {
				cost := l.Cost(l.weight)
				if l.Declared {
					cost, c.Declared = l.bytes, true
				}
				c.Cost, c.Running, c.Waiting = max(c.Cost, cost), c.Running+l.Running(), c.Waiting+l.line.Len()
				c.Admitted, c.Refused = c.Admitted+l.admitted-max(l.pass.state.Load()/onePass, 0), c.Refused+l.refused
			}
		}
		if c.Admitted+c.Refused > 0 {
			all = append(all, c)
		}
	}
	add(&g.routes.other)
	for set := range g.routes.sets {
		for i := range routeWays {
			if r := g.routes.sets[set][i].Load(); r != nil {
				add(r)
			}
		}
	}
	g.mu.Unlock()
	sort.Slice(all, func(i, j int) bool { return all[i].Name < all[j].Name })
	return all
}

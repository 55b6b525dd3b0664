package holder

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/headroom/headroom/cmd/internal/inspect/gobin"
	"github.com/headroom/headroom/cmd/internal/inspect/goruntime"
)

// A search looks in the code for the call that adds to a place.
type search struct {
	*analysis
	place      *place
	goal       *goal
	owners     []*gobin.Type        // the structs on its path, the nearest last
	closure    string               // that has captured it
	makers     []uint64             // the calls that allocate the struct which has it as a field
	uses       []gobin.Ref          // of the global that its path begins at
	allocating map[string]bool      // the functions that were running when its contents were allocated
	helpers    map[gobin.Frame]bool // the lines that [search.passHelpers] has passed
	releasing  []*gobin.Frame       // the lines whose functions release what the call returns
}

// A suspect is a call that may add to a place.
type suspect struct {
	pc      uint64
	operand gobin.Operand
	proof   proof
	dropped bool // it returns something to release, which its function may never do
	alone   bool // no other call that has the place's type may add to it
}

const (
	closeTie     = 4        // what one good reason to connect a call with a place is worth
	mostSuspects = 32       // are decoded
	largestAdder = 64 << 10 // a function with more code is a generated table
)

func (a *analysis) newSearch(p *place, known *wellKnown, seen allocations) *search {
	s := &search{analysis: a, place: p, goal: a.goalOf(p, known), uses: a.usesOf(p.source()), allocating: map[string]bool{}, helpers: map[gobin.Frame]bool{}}
	for b := range seen.all {
		for _, frame := range b.Stack {
			s.allocating[frame.Function] = true
		}
	}
	var packages []string
	for _, step := range p.path() {
		if step.kind == linkField {
			s.owners, packages = append(s.owners, step.owner), append(packages, step.owner.Package())
		} else if step.kind == linkDynamic && step.parent.typ.Is(reflect.Func) {
			s.closure = step.name
		}
	}
	if len(s.owners) > 0 {
		s.makers = a.callsWith(s.owners[len(s.owners)-1], goruntime.Allocates)
	}
	if len(s.uses) > 0 {
		packages = append(packages, gobin.PackageOf(a.nameAt(s.uses[0].PC)))
	}
	a.scanCalls(packages...)
	return s
}

// callersOf returns the user's calls that may add to a well-known holder.
func (s *search) callersOf(known *wellKnown) (suspects []suspect) {
	calls := slices.DeleteFunc(s.callsOf(known.isAddedToBy), func(pc uint64) bool { return known.isAddedToBy(s.nameAt(pc)) })
	for _, pc := range s.shortlist(calls) {
		if site := s.siteAt(pc); site != nil {
			use := conventionOf(s.nameAt(site.Target))
			suspects = append(suspects, s.passHelpers(pc, site.Arguments[use.argument], use.resource, mostClimbs)...)
		}
	}
	// A connection has two goroutines. If one waits for the network it is idle, and no open response is to blame.
	if r := s.place.source(); known.goroutines != nil && 4*r.polling > r.count {
		return nil
	}
	return suspects
}

// passHelpers returns a call as a suspect or, if its function only makes it for its own callers, their calls. A helper
// returns what must be released, or else is told which holder to add to.
func (s *search) passHelpers(pc uint64, operand gobin.Operand, resource *gobin.Resource, climbs int) (suspects []suspect) {
	f := s.FuncAt(pc)
	c := suspect{pc: pc, operand: operand, proof: s.prove(f, operand, s.goal, mostClimbs)}
	if !s.inUsersCode(pc) {
		if c.proof != proven {
			return nil
		}
		return s.climb(c, mostClimbs)
	}
	helps := operand == gobin.Operand{Base: gobin.Parameter, Number: operand.Number}
	if resource != nil {
		fate := s.flowOf(f).Fate(pc, *resource)
		if fate == gobin.Called {
			s.releasing = append(s.releasing, s.sourceAt(pc).line)
			return nil
		}
		// The first result of a function's last call stays in its register, whether or not the function returns it.
		c.dropped, helps = fate >= gobin.Dropped, fate == gobin.Returned && (helps || resource.Result > 0 || s.isTaken(f, *resource))
	}
	if !helps || climbs == 0 || len(s.callers[f.Start]) == 0 {
		return []suspect{c}
	}
	for _, frame := range s.StackAt(pc) {
		s.helpers[frame] = true
	}
	for _, caller := range s.shortlist(s.callers[f.Start]) {
		suspects = append(suspects, s.passHelpers(caller, s.passed(caller, s.unwrap(f, operand)), resource, climbs-1)...)
	}
	return suspects
}

// isTaken reports whether any caller of a function uses what it would return.
func (s *search) isTaken(f *gobin.Func, resource gobin.Resource) bool {
	return slices.ContainsFunc(s.shortlist(s.callers[f.Start]), func(pc uint64) bool {
		fate := s.flowOf(s.FuncAt(pc)).Fate(pc, resource)
		return fate != gobin.Ignored && fate != gobin.Returned
	})
}

// writer returns the line that adds to the map or slice or, if that is a library's, the user's call of it.
func (s *search) writer() *gobin.Frame {
	t := s.place.typ
	suspects := s.writers(t, s.goal)
	if len(suspects) == 0 && t.Is(reflect.Slice) && t.Elem().Is(reflect.Map) { // nothing appends to it, so it has shards
		suspects = s.writers(t.Elem(), nil)
	}
	return s.likeliest(suspects)
}

func (s *search) writers(t *gobin.Type, g *goal) (users []suspect) {
	grows, container := "runtime.mapassign", 1
	if t.Is(reflect.Slice) {
		if t, grows = t.Elem(), "runtime.growslice"; s.Minor >= 20 {
			container = 0
		}
	}
	adds := func(function string) bool { return strings.HasPrefix(function, grows) }
	typed := s.callsWith(t, adds)
	// Generic code takes the type from a dictionary, and a stripped global's may be unknown.
	calls := slices.DeleteFunc(s.callsOf(adds), func(pc uint64) bool {
		_, isTyped := slices.BinarySearch(typed, pc)
		return !isTyped && !s.usesGlobal(pc) && !s.inOwnersMethod(pc)
	})
	var suspects []suspect
	for _, pc := range s.shortlist(calls) {
		site := s.siteAt(pc)
		if site == nil {
			continue
		}
		c := suspect{pc: pc, operand: site.Arguments[container]}
		if c.proof = s.prove(s.FuncAt(pc), c.operand, g, mostClimbs); c.proof == refuted {
			typed = slices.DeleteFunc(typed, func(other uint64) bool { return other == pc })
		} else if slices.Contains(typed, pc) || c.proof == proven || c.proof == fits && s.inOwnersMethod(pc) {
			suspects = append(suspects, c)
		}
	}
	for _, c := range suspects {
		c.alone = slices.Equal(typed, []uint64{c.pc})
		users = append(users, s.climb(c, mostClimbs)...)
	}
	return users
}

// climb returns the user's calls that lead to a suspect.
func (s *search) climb(c suspect, climbs int) (users []suspect) {
	if c.proof == refuted || s.inUsersCode(c.pc) {
		return []suspect{c}
	}
	if climbs == 0 || c.proof == unproven && !c.alone {
		return nil
	}
	callers := s.callers[s.FuncAt(c.pc).Start]
	for _, pc := range s.shortlist(callers) {
		up := suspect{pc: pc, operand: s.passed(pc, c.operand), alone: len(callers) == 1 && (c.alone || c.proof == proven), proof: c.proof}
		if c.operand.Base != gobin.Static {
			up.proof = s.prove(s.FuncAt(pc), up.operand, s.goal, climbs-1)
		} else {
			up.operand = c.operand
		}
		users = append(users, s.climb(up, climbs-1)...)
	}
	return users
}

func (s *search) inUsersCode(pc uint64) bool {
	line := s.sourceAt(pc).line
	return line != nil && s.OriginOf(*line) == gobin.User
}

func (s *search) usesGlobal(pc uint64) bool {
	f := s.FuncAt(pc)
	return f != nil && slices.ContainsFunc(s.uses, func(use gobin.Ref) bool { return f.Has(use.PC) })
}

// inOwnersMethod reports whether a call is in a method of the struct that has the place as a field.
func (s *search) inOwnersMethod(pc uint64) bool {
	return len(s.owners) > 0 && s.sourceAt(pc).receiver == typeKey(s.owners[len(s.owners)-1])
}

// shortlist returns the calls that are worth decoding.
func (s *search) shortlist(calls []uint64) []uint64 {
	calls = slices.DeleteFunc(slices.Clone(calls[max(0, len(calls)-16*maxUses):]), func(pc uint64) bool {
		f := s.FuncAt(pc)
		return f == nil || f.Size() > largestAdder
	})
	if len(calls) <= mostSuspects {
		return calls
	}
	ties := map[uint64]int{}
	for _, pc := range calls {
		ties[pc] = s.ties(pc)
	}
	slices.SortStableFunc(calls, func(x, y uint64) int { return cmp.Compare(ties[y], ties[x]) })
	return calls[:mostSuspects]
}

// ties returns how much the function around a call has to do with the place.
func (s *search) ties(call uint64) (ties int) {
	f, line := s.FuncAt(call), s.sourceAt(call).line
	if f == nil || line == nil {
		return 0
	}
	add := func(points int, holds bool) {
		if holds {
			ties += points
		}
	}
	add(closeTie, s.usesGlobal(call))
	add(closeTie, len(s.owners) == 0 && f.Name == s.place.source().function)
	add(closeTie, gobin.Short(f.Name) == s.closure)
	add(closeTie-1, s.allocating[line.Function])
	add(closeTie-1, slices.ContainsFunc(s.makers, f.Has))
	add(closeTie-1, slices.ContainsFunc(s.owners, func(t *gobin.Type) bool { return isMethodOf(line.Function, t) }))
	if len(s.owners) > 0 {
		nearest := s.owners[len(s.owners)-1]
		add(1, nearest.Package() == gobin.PackageOf(line.Function))
		add(1, isMethodOf(line.Function, nearest))
	}
	return ties
}

// likeliest returns the line of the suspect with the most against it, or nil if that is too little or another has as much.
func (s *search) likeliest(suspects []suspect) *gobin.Frame {
	var best *gobin.Frame
	most, draw := 0, false
	for _, c := range suspects {
		line := s.sourceAt(c.pc).line
		if line == nil || line.File == "<autogenerated>" || c.proof == refuted {
			continue
		}
		score := s.ties(c.pc) + map[proof]int{fits: closeTie, proven: 8 * closeTie}[c.proof]
		if c.dropped {
			score += closeTie
		}
		if score < closeTie && !c.alone {
			continue
		}
		if score++; !atStartUp(line.Function) {
			score += 2 * closeTie
		}
		if len(suspects) > 1 && s.isActive(line.Function) {
			score++
		}
		switch cmp.Compare(score, most) {
		case 1:
			best, most, draw = line, score, false
		case 0: // two lines of a function that both add to it are as good as each other
			draw = draw || *line != *best && (line.Function != best.Function || c.proof != proven)
		}
	}
	if draw || s.decoded > mostDecoded { // a better one may not have been decoded
		return nil
	}
	return best
}

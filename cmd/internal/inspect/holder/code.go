package holder

import (
	"maps"
	"slices"

	"github.com/headroom/headroom/cmd/internal/inspect/gobin"
	"github.com/headroom/headroom/cmd/internal/inspect/goruntime"
)

// code is what has been read of the program's code so far.
type code struct {
	scanned map[string]bool     // the packages whose calls are in callers
	callers map[uint64][]uint64 // by callee
	callees []*gobin.Func
	sources map[uint64]source
	flows   map[*gobin.Func]*gobin.Flow
	decoded uint64 // bytes
}

// A source is where a call is written.
type source struct {
	line     *gobin.Frame // the nearest to the user, or nil
	receiver string       // of the innermost function
}

// A walk decodes at most so many bytes of code, and keeps the flows of so many functions.
const mostDecoded, keptFlows = 2 << 20, 64

// scanCalls notes the calls in the user's packages and in some others.
func (a *analysis) scanCalls(packages ...string) {
	if a.scanned == nil {
		a.scanned, a.callers = map[string]bool{}, map[uint64][]uint64{}
		for _, pkg := range slices.Sorted(maps.Keys(a.Packages())) {
			if a.Origin(pkg) == gobin.User {
				packages = append(packages, pkg)
			}
		}
	}
	for _, pkg := range packages {
		if a.scanned[pkg] || pkg == "runtime" {
			continue
		}
		a.scanned[pkg] = true
		a.CallsFrom(pkg, func(call gobin.Ref) {
			if a.callers[call.Target] == nil {
				if !a.IsEntry(call.Target) {
					return
				}
				a.callees = append(a.callees, a.FuncAt(call.Target))
			}
			a.callers[call.Target] = append(a.callers[call.Target], call.PC)
		})
	}
}

// callsOf returns the calls of some functions that have been scanned.
func (a *analysis) callsOf(match func(function string) bool) (calls []uint64) {
	for _, f := range a.callees {
		if match(f.Name) {
			calls = append(calls, a.callers[f.Start]...)
		}
	}
	slices.Sort(calls)
	return calls
}

// callsWith returns the calls of some functions that follow a reference to a type's descriptor, in order.
func (a *analysis) callsWith(t *gobin.Type, match func(function string) bool) (calls []uint64) {
	if t == nil || t.Addr == 0 {
		return nil
	}
	uses := a.Uses(gobin.Range{Start: t.Addr, End: t.Addr + 1})
	for _, use := range uses[max(0, len(uses)-16*maxUses):] { // the user's code comes last
		refs := a.Near(use.PC, 0, 128)
		if i := slices.IndexFunc(refs, func(r gobin.Ref) bool { return r.Call }); i >= 0 && match(a.nameAt(refs[i].Target)) {
			calls = append(calls, refs[i].PC)
		}
	}
	return slices.Compact(calls)
}

func (a *analysis) nameAt(pc uint64) string {
	if f := a.FuncAt(pc); f != nil {
		return f.Name
	}
	return ""
}

func (a *analysis) flowOf(f *gobin.Func) *gobin.Flow {
	if a.flows[f] == nil {
		if f == nil || f.Size() > largestAdder || a.decoded > mostDecoded {
			return &gobin.Flow{}
		}
		if len(a.flows)%keptFlows == 0 {
			a.flows = map[*gobin.Func]*gobin.Flow{}
		}
		a.flows[f], a.decoded = f.Flow(), a.decoded+f.Size()
	}
	return a.flows[f]
}

func (a *analysis) sourceAt(pc uint64) source {
	s, ok := a.sources[pc]
	if f := a.FuncAt(pc); !ok && f != nil && f.Size() <= largestAdder {
		stack := a.StackAt(pc)
		s = source{a.Nearest(stack), receiverOf(stack[0].Function)}
		a.sources[pc] = s
	}
	return s
}

// siteAt returns the call at pc, or nil.
func (a *analysis) siteAt(pc uint64) *gobin.CallSite { return a.flowOf(a.FuncAt(pc)).Calls[pc] }

// isActive reports whether the profile shows that a function has run.
func (a *analysis) isActive(function string) bool {
	if a.active == nil {
		a.active = map[string]bool{}
		var buckets []goruntime.Bucket
		if a.profile != nil && a.profile.Rate > 0 {
			buckets = a.profile.Buckets()
		}
		for _, b := range buckets {
			for _, frame := range b.Stack {
				a.active[frame.Function] = true
			}
		}
	}
	return a.active[function]
}

// Package diagnose turns facts into findings, by one model.
//
// The situation is worked out once: the limit, how the run ended, and each part of memory with its bounds and its
// course in time. One table of thresholds picks the parts that fill the limit or grow, and each has one explainer.
// Fatal errors and costs in CPU are short lists beside them. An explainer says what the evidence leaves open, and one
// function turns that into confidence and the next step. The names of the user's functions and a person's remarks
// only add notes.
package diagnose

import (
	"cmp"
	"slices"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

// A Verdict is all that can be said of some facts.
type Verdict struct {
	Findings []Finding // the likeliest first; none if the evidence shows neither trouble nor health
	Account  Account
	Next     []Step
}

// Diagnose judges the facts.
func Diagnose(facts *evidence.Facts) Verdict {
	s := situationOf(facts)
	var causes, hints []Finding
	add := func(f *Finding, p *part) {
		if f == nil || slices.ContainsFunc(causes, func(other Finding) bool { return other.Kind == f.Kind }) {
			return
		}
		if s.settle(f, p); f.Confidence == Low {
			hints = append(hints, *f)
		} else {
			causes = append(causes, *f)
		}
	}
	// A refusal is the cause, unless a heap that had long been growing would have met any bound.
	refusal := s.explainFatal()
	if !s.heap.course.lasting() {
		add(refusal, nil)
	}
	var covered []*part
	for _, p := range s.suspects() {
		if before := len(causes); !slices.Contains(covered, p) {
			if add(p.explain(), p); len(causes) > before {
				covered = append(covered, p.covers...)
			}
		}
	}
	if s.heap.course.lasting() {
		add(refusal, nil)
	}
	// What costs CPU kills nothing, and under a limit every other cause ends in it.
	if len(causes) == 0 {
		add(s.explainCacheThrash(), nil)
	}
	for _, cost := range []func() *Finding{s.explainThrash, s.explainChurn} {
		if !s.end.killed() || len(causes) == 0 {
			add(cost(), nil)
		}
	}
	// Cache is harmless, so it is the answer only when nothing else is.
	if len(causes) == 0 && s.atIssue(&s.cache) {
		add(s.explainCache(), &s.cache)
	}
	if len(causes) == 0 {
		for _, f := range s.explainRest(len(hints) > 0) {
			add(f, nil)
		}
	}

	verdict := Verdict{Findings: append(causes, hints...), Account: s.account()}
	s.annotate(verdict.Findings)
	verdict.Next = aimSteps(s.nextSteps(verdict.Findings), facts.Target)
	return verdict
}

// atIssue reports whether a part grows or fills the memory.
func (s *situation) atIssue(p *part) bool {
	if s.short && p.exact && p.share < threshold.Part {
		return false // whatever it does, something else used the memory up
	}
	return p.course.rises() || p.suspect || p.share >= threshold.Part && s.matters(p.low)
}

// matters reports whether so much memory is worth a finding.
func (s *situation) matters(size int64) bool {
	if s.limit.Bytes > 0 && (s.limit.Kind != evidence.HostLimit || s.end.killed()) {
		return reaches(size, threshold.Matters, s.limit.Bytes)
	}
	return size >= threshold.Large
}

// suspects returns the parts at issue: those that grew into a good share first, and then the largest.
func (s *situation) suspects() []*part {
	parts := []*part{&s.goroutines, &s.heap, &s.garbage, &s.retained, &s.native, &s.others, &s.tmpfs, &s.kernel}
	parts = slices.DeleteFunc(parts, func(p *part) bool { return !s.atIssue(p) })
	weight := func(p *part) float64 {
		if p.course.rises() && p.share >= threshold.Part {
			return 1 + p.share
		}
		return p.share
	}
	slices.SortStableFunc(parts, func(a, b *part) int { return cmp.Compare(weight(b), weight(a)) })
	// Goroutines come before the heap that they account for.
	if g, h := slices.Index(parts, &s.goroutines), slices.Index(parts, &s.heap); s.goroutinesExplainHeap && 0 <= h && h < g {
		parts = slices.Insert(slices.Delete(parts, g, g+1), h, &s.goroutines)
	}
	return parts
}

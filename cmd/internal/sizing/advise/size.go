package advise

import (
	"cmp"
	"math"
	"slices"

	"github.com/headroom/headroom/internal/bytesize"
)

func (j *judgement) neededLimit() float64 {
	peak := j.peak + j.beside
	return roundUp(peak + max(peak*j.options.Margin, leastMargin))
}

// size returns the settings to use. While a finding holds the container, each is at least what it is now.
func (j *judgement) size() Advice {
	limit, request := j.limit, j.request
	worthLowering := func(from, to float64) bool { return !j.held && to <= worthShare*from && from-to >= leastMargin }
	switch needed := j.neededLimit(); {
	case j.least > limit.value && limit.value > 0:
		limit.value = max(roundUp(j.least), needed)
	case worthLowering(limit.value, needed):
		limit.value = needed
		j.add(TooLarge, "its peak of %s is %.0f%% of the limit", size(j.peak), 100*j.peak/j.limit.value)
	case limit.value == 0 && !j.held:
		limit.value = needed
		j.add(NoLimit, "it has no limit, and a peak of %s", size(j.peak))
	}

	needed := min(roundUp(max(j.typical, 1)*requestSlack), cmp.Or(limit.value, math.Inf(1)))
	if limit.value == 0 && j.kills > 0 { // a limit that no series shows is no lower than the peak
		needed = min(needed, max(math.Floor(j.peak/bytesize.MiB)*bytesize.MiB, request.value))
	}
	switch {
	case j.peak == 0 && j.kills == 0 || !request.known || j.has(Gone):
	case request.value == j.limit.value && request.value > 0:
		request.value = limit.value // to stay in the Guaranteed class
	case j.typical > request.value:
		request.value = needed
		j.add(RequestLow, "it usually reaches %s, above its request, so it is among the first to be evicted", size(j.typical))
	case worthLowering(request.value, needed):
		request.value = needed
		j.add(TooLarge, "it usually reaches %s, %.0f%% of the request", size(j.typical), 100*j.typical/j.request.value)
	case limit.value > 0:
		request.value = min(request.value, limit.value)
	}

	advice := Advice{Limit: limit.bytes(), Request: request.bytes()}
	soft, fitting := j.signals[goMemoryLimit].value, math.Floor(0.9*max(limit.value-j.beside, 0)/bytesize.MiB)*bytesize.MiB
	tightened := limit.value != j.limit.value && limit.value < cmp.Or(j.limit.value, math.Inf(1))
	if soft > 0 && (tightened && soft > fitting || j.has(Thrashing) && soft < fitting) {
		advice.GoMemoryLimit = int64(fitting)
	}
	return advice
}

func (j *judgement) has(kind Verdict) bool {
	return slices.ContainsFunc(j.findings, func(f Finding) bool { return f.Kind == kind })
}

// roundUp rounds to a size that a person would write: by 16 MiB up to 256 MiB, and by at most an eighth above.
func roundUp(bytes float64) float64 {
	unit := float64(16 * bytesize.MiB)
	for bytes > 16*unit {
		unit *= 2
	}
	return math.Ceil(bytes/unit) * unit
}

func size(bytes float64) string { return bytesize.Format(int64(bytes)) }

func (f optionalFloat) bytes() *int64 {
	if !f.known {
		return nil
	}
	return new(int64(f.value))
}

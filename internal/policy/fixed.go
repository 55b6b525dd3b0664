package policy

import "github.com/headroom/headroom/internal/bytesize"

// fixedReserveShare is twice the governor's margin: a fixed setting cannot answer memory outside Go later.
const fixedReserveShare = 0.10

// Fixed returns the GOMEMLIMIT for a program that cannot be steered once it runs. outside is what already counts
// against the limit. That may go away while the setting stays, so it never takes more than half of the rest.
func Fixed(limit, outside int64, reserve bytesize.Amount) int64 {
	margin := share(limit, fixedReserveShare)
	if reserve.Set {
		margin = min(reserve.Of(limit), limit/2)
	}
	usable := limit - margin
	return usable - clamp(outside, 0, usable/2)
}

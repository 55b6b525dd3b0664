package holder

import (
	"slices"
	"strings"
)

// CureOfCall returns the cure of the well-known holder that a function adds to, or "". It is for a heap profile, which
// has only the calls that allocated, so it passes over the holders that may be on the way to another.
func CureOfCall(function string) string {
	known := lookUp(func(k *wellKnown) bool {
		return k.cure != "" && !k.transparent && k.goroutines == nil && k.types == nil &&
			slices.ContainsFunc(k.calls, func(call string) bool { return strings.Contains(function, call) })
	})
	if known == nil {
		return ""
	}
	return known.cure
}

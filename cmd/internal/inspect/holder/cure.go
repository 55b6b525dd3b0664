package holder

import (
	"slices"
	"strings"
)

// CureOfCall returns the cure of the well-known holder that a function adds to, or "". It is for a heap profile, which
// has only the calls that allocated, so it passes over the holders that may be on the way to another.
func CureOfCall(function string) string {
	known := lookUp(func(k *wellKnown) bool {
		return k.cure != "" && (!k.transparent || k.timers != nil) && k.goroutines == nil && k.types == nil && k.isAddedToBy(function)
	})
	if known == nil {
		return ""
	}
	return known.cure
}

// CureOfType returns the cure for a holder whose type has a well-known field, where its path stops short of that, or "".
func CureOfType(name string) string {
	prefix := strings.TrimPrefix(name, "*") + "."
	known := lookUp(func(k *wellKnown) bool {
		return slices.ContainsFunc(k.fields, func(field string) bool { return strings.HasPrefix(field, prefix) })
	})
	if known == nil {
		return ""
	}
	return known.cure
}

package diagnose

import "github.com/headroom/headroom/internal/evidence"

// An Account says where the memory went. Sizes are in bytes, and Limit is 0 if there is none in the evidence.
type Account struct {
	Limit int64
	Parts []Part
}

// A Part is one kind of use.
type Part struct {
	Name  string
	Bytes int64
}

func account(facts *evidence.Facts) Account {
	limit, _ := memoryLimit(facts)
	return Account{Limit: limit.Bytes}
}

// memoryLimit returns the most trusted bound on resident memory, and of those the last.
func memoryLimit(facts *evidence.Facts) (limit evidence.Limit, ok bool) {
	for _, l := range facts.Limits {
		if l.Kind != evidence.AddressLimit && (!ok || l.Kind <= limit.Kind) {
			limit, ok = l, true
		}
	}
	return limit, ok
}

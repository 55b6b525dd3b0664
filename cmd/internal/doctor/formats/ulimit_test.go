package formats

import (
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

func TestUlimit(t *testing.T) {
	for text, size := range map[string]int64{
		"$ ulimit -v\n409600":                            400 * mib,
		"$ ulimit -v\nunlimited\n409600":                 0,
		"it runs under `ulimit -v 409600`":               400 * mib,
		"virtual memory   (kbytes, -v) 409600":           400 * mib,
		"Max address space  419430400  unlimited  bytes": 400 * mib,
		"Max address space  unlimited  unlimited  bytes": 0,
		"ulimit -n 409600":                               0,
	} {
		wantLimit(t, openUlimit, text, size, evidence.AddressLimit)
	}
}

func FuzzUlimit(f *testing.F) { fuzzParser(f, openUlimit, "$ ulimit -v\n400000", "LimitAS=1G") }

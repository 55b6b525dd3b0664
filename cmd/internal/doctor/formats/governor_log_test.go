package formats

import "testing"

func FuzzGovernorLog(f *testing.F) {
	fuzzParser(f, openGovernorLog,
		`INFO headroom: governing memory limit="128 MiB" source=host GOMEMLIMIT="58 MiB, yours and kept"`,
		`{"msg":"headroom: observing memory","limit":"1.5 GiB"}`,
		"headroom: memory pressure is critical\nheadroom: other code has changed a setting GOMEMLIMIT=1")
}

package gobuild

import "time"

// testWaitLimit is how long a tool waits for tests alone to make room. One of them may be waiting for it.
const testWaitLimit = 30 * time.Second

// A memoryState is the state of a build's memory as a tool asks for some.
type memoryState struct {
	ceiling  int64 // for all that counts against the limit
	use      int64
	reserved int64 // to running tools, and not yet in use
	fair     int64 // what each tool may have while that fits, however little it needs
	tools    int   // running
	testing  bool  // a test binary is running
}

// grant returns the GOMEMLIMIT for a tool that has waited so long, or 0 if it must wait on.
// One that nothing will make room for runs with what there is.
func (s memoryState) grant(need int64, waited time.Duration) int64 {
	free := s.ceiling - s.use - s.reserved
	if free < need && (s.tools > 0 || s.testing && waited < testWaitLimit) {
		return 0
	}
	return max(min(free, max(need+need/4, s.fair)), minGrant)
}

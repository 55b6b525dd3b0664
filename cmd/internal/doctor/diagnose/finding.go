package diagnose

import "github.com/headroom/headroom/cmd/internal/doctor/evidence"

// A Kind names a cause. Each is declared beside its rule.
type Kind string

// Confidence says how sure a finding is.
type Confidence int

// The levels of confidence.
const (
	Low    Confidence = iota // the evidence hints at it
	Medium                   // it is the likeliest, but something else could look the same
	High                     // the figures show it, and that it is large enough to matter
)

// String returns "low", "medium" or "high".
func (c Confidence) String() string {
	switch c {
	case High:
		return "high"
	case Medium:
		return "medium"
	}
	return "low"
}

// A Finding is one cause. Its text may quote the input, which is made safe only when it is printed.
type Finding struct {
	Kind       Kind
	Confidence Confidence
	Summary    string // one sentence
	Evidence   []Proof
	Location   *evidence.Frame // in the user's own code where the stack reaches it, or nil
	Fix        string
	Next       []Step

	// Share is how much of the memory or the trouble it accounts for, from 0 to 1.
	Share float64
	// Explains lists the kinds that are only its symptoms, should they be found too.
	Explains []Kind
}

// A Proof is a statement with figures, and where they stand.
type Proof struct {
	Text string
	At   evidence.Origin
}

// A Step is a way to collect evidence that would decide.
type Step struct {
	Why     string
	Command string // exact but for the user's own names; a Verdict's has PID, HOST:PORT and localhost:6060 filled in, if known
}

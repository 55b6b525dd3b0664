package policy

import "time"

// dormantAfter is how long pages must stay untouched before we count on their staying so. A program can write to them
// faster than a collection gives their room back, so a buffer that is soon filled must not be taken for a ballast.
const dormantAfter = 15 * time.Second

// dormantState is a windowed minimum of the untouched memory, over this window of time and the one before.
type dormantState struct {
	present, earlier int64
	age              time.Duration // of the present window
}

// update returns how much has been untouched for dormantAfter at least. It is all of that after twice as long.
func (m *dormantState) update(untouched int64, elapsed time.Duration) int64 {
	m.present, m.age = min(m.present, untouched), m.age+elapsed
	if m.age >= dormantAfter {
		*m = dormantState{present: untouched, earlier: m.present}
	}
	return min(m.present, m.earlier)
}

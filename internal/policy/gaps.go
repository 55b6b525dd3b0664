package policy

// A span is the least and the most of a figure over some time.
type span struct{ least, most int64 }

// gapsState tells lasting fragmentation from the free slots that every sweep opens and allocation fills again, by a
// windowed minimum. Counting those would make a cache with random replacement look as if it had no garbage.
type gapsState struct {
	present, earlier span
	cycles, samples  int64 // in the present window
}

// update returns the span of the gaps over the last few collections.
func (m *gapsState) update(gaps, cycles int64) span {
	m.cycles, m.samples = min(m.cycles+cycles, 2), min(m.samples+1, 8)
	if m.cycles == 2 && m.samples == 8 {
		*m = gapsState{present: span{gaps, gaps}, earlier: m.present}
	}
	m.present = span{min(m.present.least, gaps), max(m.present.most, gaps)}
	return span{min(m.present.least, m.earlier.least), max(m.present.most, m.earlier.most)}
}

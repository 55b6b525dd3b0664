package recording

import (
	"bytes"
	"slices"
	"time"
)

// maxWalk bounds the bytes of one walk's lines. Three must fit in the least timeline when that is thinned, and two must
// leave some samples in the end that readEnds looks at.
const maxWalk = 6 << 10

// Walk returns the records of as many of one walk's holders as a timeline takes.
func Walk(holders []Holder) []Record {
	var records []Record
	var c codec
	left := maxWalk
	for i := range holders {
		h := &holders[i]
		if len(c.appendLine(nil, h)) > left {
			h.Stack = ""
		}
		if left -= len(c.appendLine(nil, h)); left < 0 {
			break
		}
		records = append(records, h)
	}
	return records
}

// dropOldWalks clears the lines of all walks but the first, the baseline and the latest few.
func dropOldWalks(lines [][]byte, latest int) {
	var d decoder
	var times []time.Duration
	walkOf := map[int]time.Duration{}
	for i, line := range lines {
		if !bytes.HasPrefix(line, []byte(holderTag+" ")) {
			continue
		}
		if record, _ := d.decode(line); record != nil && !d.holder.Baseline {
			walkOf[i], times = d.holder.Time, append(times, d.holder.Time)
		}
	}
	slices.Sort(times)
	times = slices.Compact(times)
	for i, at := range walkOf {
		if len(times) > latest && at > times[0] && at < times[len(times)-latest] {
			lines[i] = nil
		}
	}
}

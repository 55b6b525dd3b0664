package advise

import (
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"time"

	"github.com/headroom/headroom/cmd/internal/lazyregexp"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
)

const (
	day      = 24 * time.Hour
	maxSlots = 256
)

// A window is the time that is looked at, cut into slots. Prometheus reduces each series to one value a slot.
type window struct {
	start, end time.Time
	step       time.Duration
	slots      int
}

// newWindow ends at the given time or, for the zero time, with the slot that holds now. Caching proxies round
// a query's end down to a whole step, and would otherwise drop the latest hour.
func newWindow(length time.Duration, end, now time.Time) window {
	w := window{end: end.Truncate(time.Second)}
	for _, w.step = range []time.Duration{15 * time.Minute, time.Hour, 2 * time.Hour, 4 * time.Hour, 8 * time.Hour, day} {
		if w.slots = int((length + w.step - 1) / w.step); w.slots <= 200 {
			break
		}
	}
	if end.IsZero() {
		w.end = now.Truncate(w.step).Add(w.step)
		w.slots++
	}
	w.start = w.end.Add(-w.length())
	return w
}

func (w window) length() time.Duration { return time.Duration(w.slots) * w.step }

// slot returns the slot that holds a time in seconds: -1 before the window, and the last one after it.
func (w window) slot(seconds float64) int {
	slot := math.Ceil((seconds-float64(w.start.Unix()))/w.step.Seconds()) - 1
	return int(min(max(slot, -1), float64(w.slots-1)))
}

func (w window) slotEnd(slot int) float64 {
	return float64(w.start.Unix()) + float64(slot+1)*w.step.Seconds()
}

type slotSet [maxSlots / 64]uint64

func (s *slotSet) add(slot int)     { s[slot/64] |= 1 << (slot % 64) }
func (s slotSet) has(slot int) bool { return slot >= 0 && s[slot/64]&(1<<(slot%64)) != 0 }

func (s *slotSet) addAll(other slotSet) {
	for i := range s {
		s[i] |= other[i]
	}
}

func (s slotSet) count() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

var (
	spanPart  = lazyregexp.New(`^(\d+(?:\.\d+)?)\s*(w|weeks?|d|days?|h|hours?|m|mins?|minutes?|s|seconds?)(?:\s+|$|(\d))`)
	spanUnits = map[byte]time.Duration{'w': 7 * day, 'd': day, 'h': time.Hour, 'm': time.Minute, 's': time.Second}
)

// ParseSpan reads a length of time such as 7d, 2w, 36h, 1d12h or "7 days".
func ParseSpan(text string) (time.Duration, error) {
	var total float64
	for rest := strings.ToLower(strings.TrimSpace(text)); ; {
		part := spanPart().FindStringSubmatch(rest)
		if part == nil {
			return 0, fmt.Errorf("%q is not a length of time; write it as in 7d or 36h", text)
		}
		number, _ := strconv.ParseFloat(part[1], 64)
		if total += number * float64(spanUnits[part[2][0]]); total > float64(MaxWindow) {
			return 0, fmt.Errorf("%s is more than %s", text, formatSpan(MaxWindow))
		}
		if rest = rest[len(part[0])-len(part[3]):]; rest == "" {
			return time.Duration(total), nil
		}
	}
}

// ParseTime reads RFC 3339, seconds since 1970, or a date and time with no zone, which is in UTC.
func ParseTime(text string) (time.Time, error) {
	text = strings.ToUpper(strings.TrimSpace(text))
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && seconds >= 1e9 && seconds < 9e9 {
		return time.Unix(int64(seconds), 0), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil && t.Year() > 2000 {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time; write it as in 2026-03-01T12:00:00Z", text)
}

func formatSpan(d time.Duration) string {
	number, unit := d.Seconds(), "second"
	switch {
	case d >= 2*day:
		number, unit = d.Hours()/24, "day"
	case d >= time.Hour:
		number, unit = d.Hours(), "hour"
	case d >= 2*time.Minute:
		number, unit = d.Minutes(), "minute"
	}
	return tty.Count(math.Round(number*10)/10, unit)
}

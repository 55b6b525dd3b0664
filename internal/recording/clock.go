package recording

import "time"

// Clock writes a time in a run to about three figures, as [time.ParseDuration] reads it.
func Clock(d time.Duration) string {
	switch {
	case d < 10*time.Second:
		d = d.Round(10 * time.Millisecond)
	case d < time.Minute:
		d = d.Round(100 * time.Millisecond)
	default:
		d = d.Round(time.Second)
	}
	return d.String()
}

package importer

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// PicoShare spells "never" as a far date, a century, or that many days.
const (
	neverYear     = 2999
	neverLifetime = 876000 * time.Hour
	neverDays     = 36500
)

// parseTime reads a time as Go, SQLite or a driver between them may have written it. One without a zone is UTC, and
// an empty one is the zero time.
func parseTime(text string) (time.Time, error) {
	fields := strings.Fields(strings.ToUpper(text))
	if len(fields) == 0 {
		return time.Time{}, nil
	}
	if n, err := strconv.ParseInt(fields[0], 10, 64); err == nil && len(fields) == 1 {
		switch { // seconds and milliseconds cannot be confused after 2001
		case n >= 1e9 && n < 1e11:
			return time.Unix(n, 0).UTC(), nil
		case n >= 1e12 && n < 1e14:
			return time.UnixMilli(n).UTC(), nil
		}
	}
	// time.Time's String adds the zone's name and a monotonic reading after the offset.
	stamp := fields[0]
	if len(fields) > 1 && !strings.Contains(stamp, "T") {
		stamp, fields = stamp+"T"+fields[1], fields[1:]
	}
	if len(fields) > 1 && fields[1] != "UTC" {
		stamp += fields[1]
	}
	for _, clock := range []string{"T15:04:05", "T15:04", ""} {
		for _, zone := range []string{"Z07:00", "Z0700", "Z07", ""} {
			if t, err := time.Parse(time.DateOnly+clock+zone, stamp); err == nil {
				return t.UTC(), nil
			}
		}
	}
	return time.Time{}, fmt.Errorf("%.40q is not a time", text)
}

// parseExpiry is parseTime with the zero time for never.
func parseExpiry(text string) (time.Time, error) {
	t, err := parseTime(text)
	if t.Year() >= neverYear {
		return time.Time{}, nil
	}
	return t, err
}

// parseLifetime returns 0 for ever.
func parseLifetime(text string) (time.Duration, error) {
	if text = strings.TrimSpace(text); text == "" {
		return 0, nil
	}
	d, err := time.ParseDuration(text)
	switch {
	case err != nil || d <= 0:
		return 0, fmt.Errorf("%.40q is not a lifetime", text)
	case d >= neverLifetime:
		return 0, nil
	}
	return d, nil
}

// parseLimit returns 0 for none.
func parseLimit(text string) (int64, error) {
	if text = strings.TrimSpace(text); text == "" {
		return 0, nil
	}
	n, err := strconv.ParseInt(strings.TrimSuffix(text, ".0"), 10, 64)
	if err != nil || n <= 0 {
		return 0, fmt.Errorf("%.40q is not a limit", text)
	}
	return n, nil
}

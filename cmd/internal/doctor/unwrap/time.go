package unwrap

import (
	"strings"
	"time"
)

// Stamps are read by hand since every line has one, and time.Parse needs to know where it ends.

// parseISOTime reads 2026-12-25T07:49:56.46+01:00, with slashes or a space too. It takes no zone to mean UTC.
func parseISOTime(text []byte) (when time.Time, rest []byte, ok bool) {
	if len(text) < len(time.DateTime) || text[4] != '-' && text[4] != '/' || text[7] != text[4] ||
		text[10] != 'T' && text[10] != ' ' {
		return when, nil, false
	}
	century, year, month, day := twoDigits(text), twoDigits(text[2:]), twoDigits(text[5:]), twoDigits(text[8:])
	clock, rest, ok := parseClock(text[11:])
	if !ok || min(century, year, month, day) < 0 {
		return when, nil, false
	}
	zone, rest := parseZone(rest)
	return time.Date(century*100+year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Add(clock - zone), rest, true
}

// parseSyslogTime reads "Dec 25 07:51:06" from text that is at least as long.
func parseSyslogTime(text []byte, year int) (when time.Time, rest []byte, ok bool) {
	month := strings.Index("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec ", string(text[:4]))
	if month < 0 {
		return when, nil, false
	}
	date := skipSpaces(text[4:])
	rest = skipDigits(date)
	day := 0
	for _, digit := range date[:len(date)-len(rest)] {
		day = day*10 + int(digit-'0')
	}
	clock, rest, ok := parseClock(skipSpaces(rest))
	if !ok || day < 1 || day > 31 {
		return when, nil, false
	}
	return time.Date(year, time.Month(month/4+1), day, 0, 0, 0, 0, time.UTC).Add(clock), rest, true
}

func parseClock(text []byte) (clock time.Duration, rest []byte, ok bool) {
	if len(text) < len(time.TimeOnly) || text[2] != ':' || text[5] != ':' {
		return 0, nil, false
	}
	hour, minute, second := twoDigits(text), twoDigits(text[3:]), twoDigits(text[6:])
	clock, rest = time.Duration(hour*3600+minute*60+second)*time.Second, text[8:]
	if len(rest) > 1 && (rest[0] == '.' || rest[0] == ',') {
		fraction, unit := rest[1:], time.Second
		rest = skipDigits(fraction)
		for _, digit := range fraction[:len(fraction)-len(rest)] {
			unit /= 10
			clock += unit * time.Duration(digit-'0')
		}
	}
	return clock, rest, min(hour, minute, second) >= 0
}

func parseZone(text []byte) (offset time.Duration, rest []byte) {
	if len(text) > 0 && text[0] == 'Z' {
		return 0, text[1:]
	}
	if len(text) < len("+0100") || text[0] != '+' && text[0] != '-' {
		return 0, text
	}
	rest = text[3:]
	if rest[0] == ':' {
		rest = rest[1:]
	}
	hours, minutes := twoDigits(text[1:]), twoDigits(rest)
	if min(hours, minutes) < 0 {
		return 0, text
	}
	offset = time.Duration(hours*60+minutes) * time.Minute
	if text[0] == '-' {
		offset = -offset
	}
	return offset, rest[2:]
}

// twoDigits returns the number that two digits make, or -1.
func twoDigits(text []byte) int {
	if len(text) < 2 || text[0]-'0' > 9 || text[1]-'0' > 9 {
		return -1
	}
	return int(text[0]-'0')*10 + int(text[1]-'0')
}

func skipDigits(text []byte) (rest []byte) {
	for len(text) > 0 && text[0]-'0' <= 9 {
		text = text[1:]
	}
	return text
}

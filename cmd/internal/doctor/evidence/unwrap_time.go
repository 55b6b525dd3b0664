package evidence

import (
	"strings"
	"time"
)

// Stamps are read by hand since every line has one, and time.Parse needs to know where it ends.

// unwrapISOTime reads 2026-12-25T07:49:56.46+01:00, with slashes or a space too. It takes no zone to mean UTC.
func unwrapISOTime(text []byte) (when time.Time, rest []byte, ok bool) {
	if len(text) < len(time.DateTime) || text[4] != '-' && text[4] != '/' || text[7] != text[4] ||
		text[10] != 'T' && text[10] != ' ' {
		return when, nil, false
	}
	century, year, month, day := unwrapPair(text), unwrapPair(text[2:]), unwrapPair(text[5:]), unwrapPair(text[8:])
	clock, rest, ok := unwrapClock(text[11:])
	if !ok || min(century, year, month, day) < 0 {
		return when, nil, false
	}
	zone, rest := unwrapZone(rest)
	return time.Date(century*100+year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Add(clock - zone), rest, true
}

// unwrapSyslogTime reads "Dec 25 07:51:06" from text that is at least as long.
func unwrapSyslogTime(text []byte, year int) (when time.Time, rest []byte, ok bool) {
	month := strings.Index("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec ", string(text[:4]))
	if month < 0 {
		return when, nil, false
	}
	date := unwrapSpaces(text[4:])
	rest = unwrapDigits(date)
	day := 0
	for _, digit := range date[:len(date)-len(rest)] {
		day = day*10 + int(digit-'0')
	}
	clock, rest, ok := unwrapClock(unwrapSpaces(rest))
	if !ok || day < 1 || day > 31 {
		return when, nil, false
	}
	return time.Date(year, time.Month(month/4+1), day, 0, 0, 0, 0, time.UTC).Add(clock), rest, true
}

func unwrapClock(text []byte) (clock time.Duration, rest []byte, ok bool) {
	if len(text) < len(time.TimeOnly) || text[2] != ':' || text[5] != ':' {
		return 0, nil, false
	}
	hour, minute, second := unwrapPair(text), unwrapPair(text[3:]), unwrapPair(text[6:])
	clock, rest = time.Duration(hour*3600+minute*60+second)*time.Second, text[8:]
	if len(rest) > 1 && (rest[0] == '.' || rest[0] == ',') {
		fraction, unit := rest[1:], time.Second
		rest = unwrapDigits(fraction)
		for _, digit := range fraction[:len(fraction)-len(rest)] {
			unit /= 10
			clock += unit * time.Duration(digit-'0')
		}
	}
	return clock, rest, min(hour, minute, second) >= 0
}

func unwrapZone(text []byte) (offset time.Duration, rest []byte) {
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
	hours, minutes := unwrapPair(text[1:]), unwrapPair(rest)
	if min(hours, minutes) < 0 {
		return 0, text
	}
	offset = time.Duration(hours*60+minutes) * time.Minute
	if text[0] == '-' {
		offset = -offset
	}
	return offset, rest[2:]
}

// unwrapPair returns the number that two digits make, or -1.
func unwrapPair(text []byte) int {
	if len(text) < 2 || text[0]-'0' > 9 || text[1]-'0' > 9 {
		return -1
	}
	return int(text[0]-'0')*10 + int(text[1]-'0')
}

func unwrapDigits(text []byte) (rest []byte) {
	for len(text) > 0 && text[0]-'0' <= 9 {
		text = text[1:]
	}
	return text
}

package unwrap

import (
	"bytes"
	"time"
)

// prefix takes one prefix off text, which is not empty and not indented.
func (u *unwrapper) prefix(text []byte) (rest []byte, ok bool) {
	switch first := text[0]; {
	case first == '>':
		return bytes.TrimPrefix(text[1:], []byte(" ")), true
	case first == '[':
		return u.bracketed(text)
	case first == '<': // the priority, in dmesg --raw and on syslog's wire
		if rest = skipDigits(text[1:]); len(rest) > 1 && len(rest) < len(text)-1 && rest[0] == '>' {
			return rest[1:], true
		}
		return nil, false
	case first == '1' || first == '2':
		if rest, ok = u.isoStamp(text); ok {
			return rest, true
		}
	case 'A' <= first && first <= 'Z':
		if rest, ok = u.syslogStamp(text); ok {
			return rest, true
		}
	case first == 'k' && len(text) > 15 && string(text[:7]) == "kern  :" && text[13] == ':': // dmesg --decode
		return text[15:], true
	}
	if rest, ok = u.composeName(text); ok {
		return rest, true
	}
	return u.sternName(text)
}

// bracketed reads kubectl's [pod/name/container], and dmesg's [   11.752395], [  T146] and [Fri Dec 25 07:51:06 2026].
func (u *unwrapper) bracketed(text []byte) (rest []byte, ok bool) {
	end := bytes.IndexByte(text, ']')
	if end < 2 {
		return nil, false
	}
	inner, after := skipSpaces(text[1:end]), text[end+1:]
	if rest, ok = cutGap(after); !ok {
		if after[0] != '[' {
			return nil, false
		}
		rest = after
	}
	if name, ok := bytes.CutPrefix(inner, []byte("pod/")); ok {
		u.setWriter(name)
		return rest, true
	}
	// A number with no point is a row of the kernel's task table.
	if point := skipDigits(inner); len(point) > 3 && point[0] == '.' && len(skipDigits(point[1:])) == 0 {
		return u.tagged(rest, false), true
	}
	if len(inner) > 1 && (inner[0] == 'T' || inner[0] == 'C') && len(skipDigits(inner[1:])) == 0 {
		return rest, true
	}
	if len(inner) == len(time.ANSIC) && inner[3] == ' ' {
		if when, err := time.Parse(time.ANSIC, string(inner)); err == nil {
			u.setTime(when)
			return rest, true
		}
	}
	if when, tail, ok := parseISOTime(inner); ok && len(tail) == 0 {
		u.setTime(when)
		return rest, true
	}
	return nil, false
}

// isoStamp reads the stamp of CRI, --timestamps, rsyslog, journalctl -o short-iso and Go's log package.
func (u *unwrapper) isoStamp(text []byte) (rest []byte, ok bool) {
	when, rest, ok := parseISOTime(text)
	if !ok {
		return nil, false
	}
	if len(rest) > 0 && rest[0] == '\t' {
		rest = rest[1:]
	} else if rest, ok = cutGap(rest); !ok {
		return nil, false
	}
	u.setTime(when)
	return u.tagged(bytes.TrimPrefix(rest, []byte("UTC ")), false), true
}

// syslogStamp reads "Dec 25 07:51:06 host unit[2214]: ", and journalctl's "Fri 2026-12-25 07:51:06 UTC ".
func (u *unwrapper) syslogStamp(text []byte) (rest []byte, ok bool) {
	if len(text) < len(time.Stamp) || text[3] != ' ' {
		return nil, false
	}
	if text[8] == '-' && bytes.Contains([]byte("Mon Tue Wed Thu Fri Sat Sun "), text[:4]) {
		return u.isoStamp(text[4:])
	}
	if u.year == 0 {
		u.year = time.Now().Year()
	}
	when, rest, ok := parseSyslogTime(text, u.year)
	if !ok {
		return nil, false
	}
	if rest, ok = cutGap(rest); !ok {
		return nil, false
	}
	u.setTime(when)
	return u.tagged(rest, true), true
}

// tagged takes off "host unit[2214]: " or "unit[2214]: ", if text has it. Unless the stamp was surely syslog's,
// a tag needs its brackets, or "fatal error: " would pass for a host and a tag.
func (u *unwrapper) tagged(text []byte, sure bool) []byte {
	word := text
	for range 2 {
		end := bytes.IndexByte(word, ' ')
		if end < 0 {
			end = len(word)
		}
		if end == 0 {
			break
		}
		rest := word[min(end+1, len(word)):]
		if tag, ok := bytes.CutSuffix(word[:end], []byte(":")); ok {
			name, id, _ := bytes.Cut(tag, []byte("["))
			if len(name) == 0 || !sure && string(name) != "kernel" && !bytes.HasSuffix(id, []byte("]")) {
				break
			}
			u.setWriter(name)
			u.syslog = true
			return rest
		}
		word = rest
	}
	return text
}

// composeName reads docker compose's "api-1  | ".
func (u *unwrapper) composeName(text []byte) (rest []byte, ok bool) {
	const longest = 96
	bar := bytes.IndexByte(text[:min(len(text), longest)], '|')
	if bar < 2 || text[bar-1] != ' ' {
		return nil, false
	}
	name := bytes.TrimRight(text[:bar], " ")
	if rest, ok = cutGap(text[bar+1:]); !ok || bytes.ContainsAny(name, " \t:=#$") {
		return nil, false
	}
	u.setWriter(name)
	return rest, true
}

// setTime keeps the outermost stamp, which every line of the log has.
func (u *unwrapper) setTime(when time.Time) {
	if u.current.Time.IsZero() {
		u.current.Time = when
	}
}

package evidence

import "bytes"

const unwrapEscape = 0x1b

// unwrapClean undoes, in place, what is done to a line's characters rather than put before them.
func unwrapClean(text []byte) []byte {
	if len(text) == 0 {
		return text
	}
	if bytes.IndexByte(text, '#') >= 0 {
		text = unwrapReplace(text, "#011", "\t")
		text = unwrapReplace(text, "#015", "\r")
		text = unwrapReplace(text, "#033[", "\x1b[")
	}
	if bytes.IndexByte(text, unwrapEscape) >= 0 {
		text = unwrapColours(text)
	}
	text = unwrapReplace(text, "\u00a0", " ") // from a web page
	text = unwrapReplace(text, "\x00", " ")
	for len(text) > 0 && text[len(text)-1] == '\r' {
		text = text[:len(text)-1]
	}
	// Files that were joined have a byte order mark on a later line.
	return bytes.TrimPrefix(text, []byte("\ufeff"))
}

// unwrapReplace replaces in place, so short must be no longer than long.
func unwrapReplace(text []byte, long, short string) []byte {
	i := bytes.Index(text, []byte(long))
	if i < 0 {
		return text
	}
	out := text[:0]
	for ; i >= 0; i = bytes.Index(text, []byte(long)) {
		out = append(append(out, text[:i]...), short...)
		text = text[i+len(long):]
	}
	return append(out, text...)
}

// unwrapColours removes a terminal's escape sequences.
func unwrapColours(text []byte) []byte {
	out := text[:0]
	for {
		i := bytes.IndexByte(text, unwrapEscape)
		if i < 0 {
			return append(out, text...)
		}
		out = append(out, text[:i]...)
		text = unwrapSequence(text[i+1:])
	}
}

// unwrapSequence returns what follows a sequence whose escape character has been read.
func unwrapSequence(text []byte) []byte {
	if len(text) == 0 {
		return text
	}
	i, lastInner := 0, byte('/')
	switch text[0] {
	case ']': // a title or a link, which ends at a bell or at the next escape
		if i = bytes.IndexAny(text, "\a\x1b"); i < 0 {
			return text[:0]
		}
		return bytes.TrimPrefix(text[i:], []byte("\a"))
	case '[':
		i, lastInner = 1, '?'
	}
	for i < len(text) && ' ' <= text[i] && text[i] <= lastInner {
		i++
	}
	return text[min(i+1, len(text)):]
}

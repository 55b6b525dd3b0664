package unwrap

import "bytes"

const escape = 0x1b

// clean undoes, in place, what is done to a line's characters rather than put before them.
func clean(text []byte) []byte {
	if len(text) == 0 {
		return text
	}
	if bytes.IndexByte(text, 0) >= 0 {
		text = dropNULs(text)
	}
	if bytes.IndexByte(text, '#') >= 0 {
		text = replace(text, "#011", "\t")
		text = replace(text, "#015", "\r")
		text = replace(text, "#033[", "\x1b[")
	}
	if bytes.IndexByte(text, escape) >= 0 {
		text = dropEscapes(text)
	}
	text = replace(text, "\u00a0", " ") // from a web page
	for len(text) > 0 && text[len(text)-1] == '\r' {
		text = text[:len(text)-1]
	}
	// Files that were joined have a byte order mark on a later line.
	return bytes.TrimPrefix(text, []byte("\ufeff"))
}

// dropNULs removes NULs, as a terminal does. They pad a log after a crash, and each ASCII character of UTF-16.
// One that ends a longer string, as in /proc/PID/environ, becomes a space.
func dropNULs(text []byte) []byte {
	out, run := text[:0], 0
	for _, c := range text {
		if c != 0 {
			out, run = append(out, c), run+1
			continue
		}
		if run > 1 {
			out = append(out, ' ')
		}
		run = 0
	}
	return out
}

// replace replaces in place, so short must be no longer than long.
func replace(text []byte, long, short string) []byte {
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

// dropEscapes removes a terminal's escape sequences.
func dropEscapes(text []byte) []byte {
	out := text[:0]
	for {
		i := bytes.IndexByte(text, escape)
		if i < 0 {
			return append(out, text...)
		}
		out = append(out, text[:i]...)
		text = skipEscape(text[i+1:])
	}
}

// skipEscape returns what follows a sequence whose escape character has been read.
func skipEscape(text []byte) []byte {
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

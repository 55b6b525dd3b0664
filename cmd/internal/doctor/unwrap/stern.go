package unwrap

import (
	"bytes"
	"regexp"
)

// sternPrefix matches a pod, perhaps after its namespace, and a container. A pod's name ends in an ordinal, or in
// five characters of the alphabet that Kubernetes generates from.
var sternPrefix = regexp.MustCompile(`^(?:[a-z][a-z0-9-]* )?[a-z][a-z0-9.-]*-(?:(\d{1,3})|[bcdfghjklmnpqrstvwxz24-9]{5}) [a-z][a-z0-9-]*(?: |$)`)

// sternName reads stern's "api-6d9c7b5f4-x2x7q api ". A sentence may start as "api-0 api " does, so that form
// counts only from the second line that has it.
func (u *unwrapper) sternName(text []byte) (rest []byte, ok bool) {
	name := u.stern
	if len(name) == 0 || !bytes.HasPrefix(text, name) || len(text) > len(name) && text[len(name)] != ' ' {
		start := text[:min(len(text), 128)]
		if !mayBePod(start) {
			return nil, false
		}
		m := sternPrefix.FindSubmatch(start)
		if m == nil {
			return nil, false
		}
		name = bytes.TrimSuffix(m[0], []byte(" "))
		_, known := u.writers[string(name)]
		if m[1] != nil && !known {
			writer := u.current.Writer
			u.setWriter(name)
			u.current.Writer = writer
			return nil, false
		}
		u.stern = append(u.stern[:0], name...)
	}
	u.setWriter(name)
	return text[min(len(name)+1, len(text)):], true
}

// mayBePod spares most lines the pattern, by looking for a hyphen in two words of a name's characters.
func mayBePod(text []byte) bool {
	words := 0
	for _, c := range text {
		switch {
		case c == '-':
			return true
		case c == ' ' && words == 0:
			words++
		case c-'a' >= 26 && c-'0' > 9:
			return false
		}
	}
	return false
}

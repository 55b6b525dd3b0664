package unwrap

import (
	"bytes"
	"encoding/json"
	"strconv"
	"time"
	"unicode/utf8"
)

// A logRecord is one record of a container runtime's log, which may hold only a part of a line.
type logRecord struct {
	text            []byte
	stderr, partial bool
}

func (u *unwrapper) containerPart(text []byte) (logRecord, bool) {
	switch {
	case text[0] == '{':
		return u.dockerPart(text)
	case text[0] == 's' && !u.current.Time.IsZero():
		return parseCRI(text)
	}
	return logRecord{}, false
}

// parseCRI reads what follows the stamp in "2026-01-02T03:04:05Z stderr F text".
func parseCRI(text []byte) (part logRecord, ok bool) {
	if len(text) < len("stderr F") || text[7] != 'F' && text[7] != 'P' {
		return part, false
	}
	part.stderr, part.partial = string(text[:7]) == "stderr ", text[7] == 'P'
	part.text, ok = cutGap(text[8:])
	return part, ok && (part.stderr || string(text[:7]) == "stdout ")
}

// dockerPart reads a record of Docker's json-file: {"log":"text\n","stream":"stderr","time":"..."}.
func (u *unwrapper) dockerPart(text []byte) (part logRecord, ok bool) {
	var stamp []byte
	if quoted, ok := bytes.CutPrefix(text, []byte(`{"log":"`)); ok {
		var rest []byte
		part.text, rest = unquote(quoted)
		part.stderr = bytes.Contains(rest, []byte(`"stderr"`))
		_, stamp, _ = bytes.Cut(rest, []byte(`"time":"`))
	} else {
		// Docker writes only the form above, but jq and log shippers space and order it anew.
		if !bytes.Contains(text, []byte(`"log":`)) || !bytes.Contains(text, []byte(`"stream":`)) {
			return u.journalPart(text)
		}
		var record struct{ Log, Stream, Time string }
		if json.Unmarshal(text, &record) != nil {
			return part, false
		}
		part.text, part.stderr, stamp = []byte(record.Log), record.Stream == "stderr", []byte(record.Time)
	}
	if when, _, ok := parseISOTime(stamp); ok {
		u.setTime(when)
	}
	part.text, ok = bytes.CutSuffix(part.text, []byte("\n"))
	part.partial = !ok
	return part, true
}

// journalPart reads a record of journalctl -o json, or of Google Cloud's logging.
func (u *unwrapper) journalPart(text []byte) (part logRecord, ok bool) {
	quoted := jsonField(text, `"MESSAGE"`)
	if quoted == nil {
		quoted = jsonField(text, `"textPayload"`)
	}
	if quoted == nil {
		return part, false
	}
	stamp, _, _ := bytes.Cut(jsonField(text, `"__REALTIME_TIMESTAMP"`), []byte(`"`))
	if micros, err := strconv.ParseInt(string(stamp), 10, 64); err == nil {
		u.setTime(time.UnixMicro(micros).UTC())
	}
	if name, _, found := bytes.Cut(jsonField(text, `"SYSLOG_IDENTIFIER"`), []byte(`"`)); found {
		u.setWriter(name)
	}
	part.text, _ = unquote(quoted)
	part.text = bytes.TrimSuffix(part.text, []byte("\n"))
	return part, true
}

// jsonField returns what follows the opening quote of a key's string, or nil.
func jsonField(text []byte, key string) []byte {
	// The search starts inside the quote, since a record is full of quotes.
	_, rest, _ := bytes.Cut(text, []byte(key[1:]))
	if rest = skipSpaces(bytes.TrimPrefix(skipSpaces(rest), []byte(":"))); len(rest) == 0 || rest[0] != '"' {
		return nil
	}
	return rest[1:]
}

// unquote decodes a JSON string in place, from after its opening quote; encoding/json is several times slower.
func unquote(text []byte) (decoded, rest []byte) {
	out := text[:0]
	for {
		i := 0
		for i < len(text) && text[i] != '"' && text[i] != '\\' {
			i++
		}
		out = append(out, text[:i]...)
		if i+1 >= len(text) || text[i] == '"' {
			return out, text[i:]
		}
		escaped := text[i+1]
		text = text[i+2:]
		switch escaped {
		case 'n':
			out = append(out, '\n')
		case 'r':
			out = append(out, '\r')
		case 't':
			out = append(out, '\t')
		case 'b', 'f':
		case 'u':
			if len(text) >= 4 {
				if code, err := strconv.ParseUint(string(text[:4]), 16, 16); err == nil {
					out, text = utf8.AppendRune(out, rune(code)), text[4:]
				}
			}
		default:
			out = append(out, escaped)
		}
	}
}

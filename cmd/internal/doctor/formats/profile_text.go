package formats

import (
	"bytes"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

// A profileStack gathers the frames under a record of a debug=1 profile, for all the records of one profile.
type profileStack struct {
	stackTable
	open   bool // a record is being read
	frames evidence.Stack
}

// add reads "#	0x660b44	net/http.(*persistConn).readLoop+0xc04	net/http/transport.go:2450".
func (s *profileStack) add(text []byte) {
	if !s.open || len(s.frames) == tracebackMaxFrames {
		return
	}
	// Markdown may have eaten the mark.
	text = trim(bytes.TrimPrefix(text, []byte("#")))
	gap := bytes.IndexAny(text, " \t")
	if !bytes.HasPrefix(text, []byte("0x")) || gap < 0 {
		return
	}
	function, rest, ok := bytes.Cut(trim(text[gap:]), []byte("+0x"))
	if !ok || len(text) > 2*tracebackMaxName {
		return
	}
	s.frames = append(s.frames, tracebackFrame(function, trim(bytes.TrimLeft(rest, "0123456789abcdef"))))
}

// take ends the record. Its stack is valid until the next begins.
func (s *profileStack) take() (_ evidence.Stack, wasOpen bool) {
	frames, open := s.frames, s.open
	s.frames, s.open = s.frames[:0], false
	return frames, open
}

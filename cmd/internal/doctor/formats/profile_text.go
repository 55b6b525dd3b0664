package formats

import (
	"bytes"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

// A profileStack gathers the frames under a record of a debug=1 profile, for all the records of one profile.
type profileStack struct {
	into *evidence.Stack // that of the current record, or nil
	cost int
}

// add reads "#	0x660b44	net/http.(*persistConn).readLoop+0xc04	net/http/transport.go:2450".
func (s *profileStack) add(text []byte) {
	if s.into == nil || len(*s.into) == tracebackMaxFrames {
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
	place := trim(bytes.TrimLeft(rest, "0123456789abcdef"))
	*s.into = append(*s.into, tracebackFrame(function, place))
	s.cost += len(text) + profileFrameCost
}

// hasRoom ends the current record, and reports whether another may be kept.
func (s *profileStack) hasRoom() bool {
	s.into = nil
	s.cost += 3 * profileFrameCost
	return s.cost < profileMaxText
}

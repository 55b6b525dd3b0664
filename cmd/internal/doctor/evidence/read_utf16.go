package evidence

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"unicode/utf16"
	"unicode/utf8"
)

// utf16Order returns the byte order of UTF-16 text, or nil for anything else.
// Evidence is nearly all ASCII, so text with no byte order mark shows by a zero in every other byte.
func utf16Order(start []byte) binary.ByteOrder {
	switch {
	case bytes.HasPrefix(start, []byte{0xff, 0xfe}):
		return binary.LittleEndian
	case bytes.HasPrefix(start, []byte{0xfe, 0xff}):
		return binary.BigEndian
	}
	var zeros [2]int
	for i, b := range start {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch many := len(start) / 8; {
	case zeros[1] > many && zeros[0] <= zeros[1]/16:
		return binary.LittleEndian
	case zeros[0] > many && zeros[1] <= zeros[0]/16:
		return binary.BigEndian
	}
	return nil
}

// A utf16Reader gives UTF-16 text as UTF-8.
type utf16Reader struct {
	r       *bufio.Reader
	order   binary.ByteOrder
	high    rune // the first half of a surrogate pair
	decoded bytes.Buffer
}

func (u *utf16Reader) Read(p []byte) (int, error) {
	for u.decoded.Len() == 0 {
		units, err := u.r.Peek(u.r.Size())
		if len(units) == 1 && err == io.EOF {
			err = io.ErrUnexpectedEOF
		}
		if len(units) < 2 {
			return 0, err
		}
		units = units[:len(units)&^1]
		u.decoded.Write(u.decode(u.decoded.AvailableBuffer(), units))
		if _, err := u.r.Discard(len(units)); err != nil {
			return 0, err
		}
	}
	return u.decoded.Read(p)
}

func (u *utf16Reader) decode(text, units []byte) []byte {
	for ; len(units) > 0; units = units[2:] {
		switch r := rune(u.order.Uint16(units)); {
		case !utf16.IsSurrogate(r):
			text, u.high = utf8.AppendRune(text, r), 0
		case u.high == 0:
			u.high = r
		default:
			text, u.high = utf8.AppendRune(text, utf16.DecodeRune(u.high, r)), 0
		}
	}
	return text
}

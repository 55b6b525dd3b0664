package formats

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"

	"github.com/google/pprof/profile"
)

// Package profile takes some hundreds of bytes for each sample, and 16 for each of its frames, which may be one byte in
// the file. So it is given only the tables, and the samples are read here, one at a time.
const (
	protoMaxTables  = 2 << 20 // bytes of locations and functions: some 60,000 locations
	protoMaxEntries = 200_000 // of those and of strings
)

// The fields of profile.proto that are read here.
const (
	protoSampleField, protoStringField    = 2, 6 // of a Profile
	protoLocationsField, protoValuesField = 1, 2 // of a Sample
)

var errProtoCut = errors.New("the profile is cut short or damaged")

// A protoField is one of a message's. The body of a number is its varint, as if it were a packed list of one.
type protoField struct {
	number      uint64
	whole, body []byte
}

// protoFields ends with a field of number 0 if the message is damaged.
func protoFields(message []byte) iter.Seq[protoField] {
	return func(yield func(protoField) bool) {
		for rest := message; len(rest) > 0; {
			tag, n := binary.Uvarint(rest)
			value, m := binary.Uvarint(rest[max(n, 0):])
			start, end := n, n+m
			if n <= 0 || m <= 0 || tag&7 != 0 && (tag&7 != 2 || value > uint64(len(rest)-end)) {
				yield(protoField{})
				return
			} else if tag&7 == 2 {
				start, end = end, end+int(value)
			}
			if !yield(protoField{tag >> 3, rest[:end], rest[start:end]}) {
				return
			}
			rest = rest[end:]
		}
	}
}

// protoNumbers appends the values of a repeated field, packed or not, while there is capacity.
func protoNumbers(into []uint64, message []byte, number uint64) []uint64 {
	for field := range protoFields(message) {
		for rest := field.body; field.number == number && len(into) < cap(into); {
			value, n := binary.Uvarint(rest)
			if n <= 0 {
				break
			}
			into, rest = append(into, value), rest[n:]
		}
	}
	return into
}

// protoTables returns a profile without its samples.
func protoTables(data []byte) (*profile.Profile, error) {
	var tables []byte
	size, entries := 0, 0
	for field := range protoFields(data) {
		switch field.number {
		case 0:
			return nil, errProtoCut
		case protoSampleField:
			continue
		case protoStringField:
		default:
			size += len(field.whole)
		}
		if entries++; size > protoMaxTables || entries > protoMaxEntries {
			return nil, errors.New("the profile has too many functions and lines; give the output of go tool pprof -top instead")
		}
		tables = append(tables, field.whole...)
	}
	p, err := profile.ParseUncompressed(tables)
	if err == nil {
		err = p.CheckValid()
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errProtoCut, err)
	}
	return p, nil
}

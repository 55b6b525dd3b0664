package recorder

import (
	"cmp"
	"compress/gzip"
	"encoding/binary"
	"io"
	"runtime"
	"time"
)

// The field numbers of pprof's profile.proto.
const (
	profileSampleType, profileSample, profileLocation, profileFunction = 1, 2, 4, 5
	profileString, profileTime, profilePeriodType, profilePeriod       = 6, 9, 11, 12

	valueType, valueUnit                       = 1, 2
	sampleLocation, sampleValue                = 1, 2
	locationID, locationAddress, locationLine  = 1, 3, 4
	lineFunction, lineNumber                   = 1, 2
	functionID, functionName, functionFilename = 1, 2, 4
)

// A message is an encoded protocol buffer.
type message []byte

func (m message) number(field, n uint64) message {
	return binary.AppendUvarint(binary.AppendUvarint(m, field<<3), n)
}

func (m message) bytes(field uint64, b []byte) message {
	return append(binary.AppendUvarint(binary.AppendUvarint(m, field<<3|2), uint64(len(b))), b...)
}

// writeGoroutineProfile writes stacks in pprof's format. runtime/pprof would stop the world again, allocate up to 7 KiB
// for each goroutine, and write the goroutines' labels, which may hold users' data.
func writeGoroutineProfile(w io.Writer, stacks []weightedStack) error {
	var out, sample message
	texts, locations := map[string]uint64{}, map[runtime.Frame]uint64{}
	text := func(s string) uint64 {
		if _, ok := texts[s]; !ok {
			texts[s], out = uint64(len(texts)), out.bytes(profileString, []byte(s))
		}
		return texts[s]
	}
	text("")
	unit := message{}.number(valueType, text("goroutine")).number(valueUnit, text("count"))
	out = out.bytes(profileSampleType, unit).bytes(profilePeriodType, unit).number(profilePeriod, 1)
	out = out.number(profileTime, uint64(time.Now().UnixNano()))

	z, err := gzip.NewWriterLevel(w, gzip.BestSpeed)
	if err != nil {
		return err
	}
	for _, s := range stacks {
		sample = sample[:0].number(sampleValue, uint64(s.weight))
		for f := range frames(s.pcs) {
			if f.Function == "runtime.goexit" {
				continue
			}
			id, ok := locations[f]
			if !ok {
				id = uint64(len(locations) + 1)
				locations[f] = id
				function := message{}.number(functionID, id).number(functionName, text(f.Function)).number(functionFilename, text(f.File))
				line := message{}.number(lineFunction, id).number(lineNumber, uint64(f.Line))
				location := message{}.number(locationID, id).number(locationAddress, uint64(f.PC)).bytes(locationLine, line)
				out = out.bytes(profileFunction, function).bytes(profileLocation, location)
			}
			sample = sample.number(sampleLocation, id)
		}
		if _, err := z.Write(out.bytes(profileSample, sample)); err != nil {
			return err
		}
		out = out[:0]
	}
	_, err = z.Write(out)
	return cmp.Or(err, z.Close())
}

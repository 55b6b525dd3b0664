package formats

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/google/pprof/profile"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

// MaxProfile is the most bytes in a protobuf profile once it is decompressed.
const MaxProfile = 16 << 20

// protoMatches walks the first fields of a Profile message, which has no magic number.
func protoMatches(start []byte) bool {
	typed := false
	for len(start) > 1 {
		field, wire := start[0]>>3, start[0]&7
		value, n := binary.Uvarint(start[1:])
		if n == 0 {
			break
		}
		if n < 0 || field == 0 || field > 15 || wire != 2 && (wire != 0 || field < 7) {
			return false
		}
		if start = start[1+n:]; wire == 0 {
			continue
		}
		if value > uint64(len(start)) {
			break
		}
		// A sample's type or the period's is two small indexes.
		typed = typed || (field == 1 || field == 11) && value >= 4 && value <= 8 && start[0] == 1<<3
		start = start[value:]
	}
	return typed
}

func protoRead(facts *evidence.Facts, source string, r io.Reader) error {
	data, err := io.ReadAll(io.LimitReader(r, MaxProfile+1))
	if err != nil {
		return fmt.Errorf("%w: %w", errProtoCut, err)
	}
	if len(data) > MaxProfile {
		return fmt.Errorf("the profile is over %d MiB; give the output of go tool pprof -top instead", MaxProfile>>20)
	}
	tables, err := protoTables(data)
	if err != nil {
		return err
	}
	p := protoProfile{tables, data, map[uint64]*profile.Location{}}
	for _, location := range p.Location {
		p.locations[location.ID] = location
	}
	taken := evidence.Snapshot{At: evidence.Origin{Source: source}}
	if p.TimeNanos > 0 {
		taken.Time = time.Unix(0, p.TimeNanos).UTC()
	}
	const instead = "which says nothing of memory; take /debug/pprof/heap or /debug/pprof/goroutine"
	switch {
	case p.column("inuse_space") >= 0 || p.column("alloc_space") >= 0:
		facts.Heaps = append(facts.Heaps, p.heap(taken))
	case p.column("goroutine") == 0 || p.column("goroutines") == 0 || p.column("goroutineleak") == 0:
		facts.Goroutines = append(facts.Goroutines, p.goroutines(taken))
	case p.column("cpu") >= 0:
		return errors.New("it is a CPU profile, " + instead)
	case p.column("contentions") >= 0:
		return errors.New("it is a block or mutex profile, " + instead)
	default:
		return errors.New("it is a profile of another sort, " + instead)
	}
	return nil
}

// A protoProfile has its tables decoded, and its samples still in data.
type protoProfile struct {
	*profile.Profile
	data      []byte
	locations map[uint64]*profile.Location
}

func (p protoProfile) column(name string) int {
	return slices.IndexFunc(p.SampleType, func(t *profile.ValueType) bool { return t.Type == name })
}

// A protoSample is valid until the next.
type protoSample struct {
	message []byte
	values  []uint64
}

// value is 0 for a column that the sample lacks.
func (s protoSample) value(column int) int64 {
	if column < 0 || column >= len(s.values) {
		return 0
	}
	return min(max(int64(s.values[column]), -1<<50), 1<<50)
}

func (p protoProfile) samples(yield func(protoSample) bool) {
	values := make([]uint64, 0, len(p.SampleType))
	for field := range protoFields(p.data) {
		if field.number == protoSampleField && !yield(protoSample{field.body, protoNumbers(values, field.body, protoValuesField)}) {
			return
		}
	}
}

// stack appends the frames of a sample.
func (p protoProfile) stack(stack evidence.Stack, s protoSample) evidence.Stack {
	var ids [tracebackMaxFrames]uint64
	for _, id := range protoNumbers(ids[:0], s.message, protoLocationsField) {
		location := p.locations[id]
		if location == nil {
			continue
		}
		for _, call := range location.Line[:min(len(location.Line), tracebackMaxFrames-len(stack))] {
			if call.Function != nil {
				stack = append(stack, evidence.Frame{Function: call.Function.Name, File: call.Function.Filename, Line: int(call.Line)})
			}
		}
	}
	return stack
}

func (p protoProfile) heap(taken evidence.Snapshot) evidence.HeapProfile {
	inUse, inUseObjects := p.column("inuse_space"), p.column("inuse_objects")
	allocated, allocatedObjects := p.column("alloc_space"), p.column("alloc_objects")
	heap := evidence.HeapProfile{
		Snapshot:  taken,
		InUse:     evidence.Figure{Known: inUse >= 0, At: taken.At},
		Allocated: evidence.Figure{Known: allocated >= 0, At: taken.At},
		Diff:      p.DurationNanos > 0, // as ?seconds= gives
	}
	for s := range p.samples {
		heap.InUse.Value += s.value(inUse)
		heap.Allocated.Value += s.value(allocated)
		heap.Diff = heap.Diff || s.value(inUse) < 0
	}
	// The heaviest go first, and then what is in use, so that theirs are the stacks that are kept whole.
	rank := func(s protoSample) int {
		switch {
		case s.value(inUse) > max(heap.InUse.Value, 0)/1000 || s.value(allocated) > max(heap.Allocated.Value, 0)/1000:
			return 0
		case s.value(inUse) != 0:
			return 1
		}
		return 2
	}
	table := stackTable{shared: true}
	var stack evidence.Stack
	for turn := range 3 {
		for s := range p.samples {
			if rank(s) == turn {
				stack = p.stack(stack[:0], s)
				table.addSite(&heap, evidence.HeapSite{At: taken.At, Stack: stack, InUse: s.value(inUse), InUseObjects: s.value(inUseObjects),
					Allocated: s.value(allocated), AllocatedObjects: s.value(allocatedObjects)})
			}
		}
	}
	return heap
}

func (p protoProfile) goroutines(taken evidence.Snapshot) evidence.GoroutineDump {
	dump, leaked := evidence.GoroutineDump{Snapshot: taken}, p.column("goroutineleak") == 0
	table := stackTable{shared: true}
	var stack evidence.Stack
	for s := range p.samples {
		if count := int(min(max(s.value(0), 0), int64(1<<30-dump.Total))); count > 0 {
			stack = p.stack(stack[:0], s)
			table.addGroup(&dump, evidence.GoroutineGroup{At: taken.At, Count: count, Stack: stack, Leaked: leaked})
			dump.Total += count
		}
	}
	slices.SortStableFunc(dump.Groups, func(a, b evidence.GoroutineGroup) int { return cmp.Compare(b.Count, a.Count) })
	return dump
}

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

// MaxProfile is the most bytes in a protobuf profile once it is decompressed. It takes many times that to decode.
const MaxProfile = 16 << 20

const (
	// protoMaxFrames bounds the frames in all stacks together, since one inlined location can be used by every sample.
	protoMaxFrames = 1 << 20
	// The heaviest samples keep whole stacks, up to protoWholeFrames in all. The rest keep their
	// ends: protoEndFrames of the outer, and twice that of the inner.
	protoWholeFrames = 1 << 18
	protoEndFrames   = 4
)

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
		return fmt.Errorf("the profile is cut short or damaged: %w", err)
	}
	if len(data) > MaxProfile {
		return fmt.Errorf("the profile is over %d MiB; give the output of go tool pprof -top instead", MaxProfile>>20)
	}
	p, err := profile.ParseUncompressed(data)
	if err == nil {
		err = p.CheckValid()
	}
	if err != nil {
		return fmt.Errorf("the profile is cut short or damaged: %w", err)
	}
	stacks, err := protoStacks(p)
	if err != nil {
		return err
	}
	taken := evidence.Snapshot{At: evidence.Origin{Source: source}}
	if p.TimeNanos > 0 {
		taken.Time = time.Unix(0, p.TimeNanos).UTC()
	}
	const instead = "which says nothing of memory; take /debug/pprof/heap or /debug/pprof/goroutine"
	switch {
	case protoColumn(p, "inuse_space") >= 0 || protoColumn(p, "alloc_space") >= 0:
		facts.Heaps = append(facts.Heaps, protoHeap(p, stacks, taken))
	case protoColumn(p, "goroutine") == 0 || protoColumn(p, "goroutines") == 0 || protoColumn(p, "goroutineleak") == 0:
		facts.Goroutines = append(facts.Goroutines, protoGoroutines(p, stacks, taken))
	case protoColumn(p, "cpu") >= 0:
		return errors.New("it is a CPU profile, " + instead)
	case protoColumn(p, "contentions") >= 0:
		return errors.New("it is a block or mutex profile, " + instead)
	default:
		return errors.New("it is a profile of another sort, " + instead)
	}
	return nil
}

func protoColumn(p *profile.Profile, name string) int {
	return slices.IndexFunc(p.SampleType, func(t *profile.ValueType) bool { return t.Type == name })
}

// protoStacks returns the stack of each sample.
func protoStacks(p *profile.Profile) ([]evidence.Stack, error) {
	stacks, frames := make([]evidence.Stack, len(p.Sample)), 0
	order, weights := make([]int, len(p.Sample)), make([]int64, len(p.Sample))
	inUse := protoColumn(p, "inuse_space")
	for i, sample := range p.Sample {
		if order[i] = i; len(sample.Value) > 0 {
			weights[i] = slices.Max(sample.Value)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int {
		if inUse >= 0 && p.Sample[a].Value[inUse] != p.Sample[b].Value[inUse] {
			return cmp.Compare(p.Sample[b].Value[inUse], p.Sample[a].Value[inUse])
		}
		return cmp.Compare(weights[b], weights[a])
	})
	var stack evidence.Stack
	for _, i := range order {
		stack = stack[:0]
		for _, location := range p.Sample[i].Location {
			for _, call := range location.Line[:min(len(location.Line), tracebackMaxFrames-len(stack))] {
				if call.Function != nil {
					stack = append(stack, evidence.Frame{Function: call.Function.Name, File: call.Function.Filename, Line: int(call.Line)})
				}
			}
		}
		if frames > protoWholeFrames && len(stack) > 3*protoEndFrames {
			stack = slices.Delete(stack, 2*protoEndFrames, len(stack)-protoEndFrames)
		}
		stacks[i], p.Sample[i].Location = slices.Clone(stack), nil
		if frames += len(stacks[i]); frames > protoMaxFrames {
			return nil, fmt.Errorf("the profile has over %d frames; give the output of go tool pprof -top instead", protoMaxFrames)
		}
	}
	return stacks, nil
}

func protoHeap(p *profile.Profile, stacks []evidence.Stack, taken evidence.Snapshot) evidence.HeapProfile {
	inUse, inUseObjects := protoColumn(p, "inuse_space"), protoColumn(p, "inuse_objects")
	allocated, allocatedObjects := protoColumn(p, "alloc_space"), protoColumn(p, "alloc_objects")
	heap := evidence.HeapProfile{
		Snapshot:  taken,
		InUse:     evidence.Figure{Known: inUse >= 0, At: taken.At},
		Allocated: evidence.Figure{Known: allocated >= 0, At: taken.At},
		Diff:      p.DurationNanos > 0, // as ?seconds= gives
	}
	for i, sample := range p.Sample {
		value := func(column int) int64 {
			if column < 0 {
				return 0
			}
			return sample.Value[column]
		}
		site := evidence.HeapSite{At: taken.At, Stack: stacks[i], InUse: value(inUse), InUseObjects: value(inUseObjects), Allocated: value(allocated), AllocatedObjects: value(allocatedObjects)}
		heap.Sites = append(heap.Sites, site)
		heap.InUse.Value += site.InUse
		heap.Allocated.Value += site.Allocated
		heap.Diff = heap.Diff || site.InUse < 0
	}
	return heap
}

func protoGoroutines(p *profile.Profile, stacks []evidence.Stack, taken evidence.Snapshot) evidence.GoroutineDump {
	dump, leaked := evidence.GoroutineDump{Snapshot: taken}, protoColumn(p, "goroutineleak") == 0
	for i, sample := range p.Sample {
		if count := int(min(max(sample.Value[0], 0), int64(1<<30-dump.Total))); count > 0 {
			dump.Groups = append(dump.Groups, evidence.GoroutineGroup{At: taken.At, Count: count, Stack: stacks[i], Leaked: leaked})
			dump.Total += count
		}
	}
	slices.SortStableFunc(dump.Groups, func(a, b evidence.GoroutineGroup) int { return cmp.Compare(b.Count, a.Count) })
	return dump
}

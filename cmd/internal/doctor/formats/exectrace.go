package formats

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/exp/trace"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/lazyregexp"
)

// The reader holds one generation of a trace, about a second, at a time. Before Go 1.22 a trace had no generations,
// and takes many times its size to decode.
const (
	MaxTraceGeneration = 32 << 20 // bytes in one generation of an execution trace
	MaxOldTrace        = 8 << 20  // bytes in an execution trace from before Go 1.22
)

var (
	execTraceHeader = lazyregexp.New(`^go 1\.(\d{1,2}) trace\x00\x00\x00`)

	errExecTraceDamaged = errors.New("the trace is cut off or damaged; only its whole seconds before that are read")
	errExecTraceVersion = errors.New("the trace is from a version of Go that this headroom cannot read; give the output of GODEBUG=gctrace=1 instead")
)

// An execTraceMeter refuses to give more than a generation's worth between two resets.
type execTraceMeter struct {
	r          io.Reader
	read, most int
	err        error
}

func (m *execTraceMeter) Read(p []byte) (n int, _ error) {
	if m.err == nil && m.read > m.most {
		m.err = fmt.Errorf("the trace has over %d MiB that must be decoded at once; give a shorter one, or the output of GODEBUG=gctrace=1", m.most>>20)
	}
	if m.err == nil {
		n, m.err = m.r.Read(p)
		m.read += n
	}
	return n, m.err
}

func execTraceRead(facts *evidence.Facts, source string, r io.Reader) (err error) {
	header := make([]byte, len("go 1.22 trace\x00\x00\x00"))
	if _, err := io.ReadFull(r, header); err != nil {
		return errExecTraceDamaged
	}
	meter := &execTraceMeter{r: io.MultiReader(bytes.NewReader(header), r), most: MaxTraceGeneration}
	version := string(header[len("go 1."):len("go 1.22")])
	if version < "22" {
		meter.most = MaxOldTrace
	}
	at := evidence.Origin{Source: source}
	cycles, goroutines := newExecTraceCycles(at), newExecTraceGoroutines(at)
	defer func() {
		// The reader panics on some damage, and its errors quote the input.
		if recover() != nil || err != nil {
			err = errExecTraceDamaged
			if !slices.Contains([]string{"11", "19", "21", "22", "23", "25", "26"}, version) {
				err = errExecTraceVersion
			}
		}
		if meter.err != nil && meter.err != io.EOF {
			err = meter.err
		}
		cycles.addTo(facts)
		goroutines.addTo(facts)
	}()
	reader, err := trace.NewReader(meter)
	if err != nil {
		return err
	}
	for {
		event, err := reader.ReadEvent()
		if err == io.EOF && len(goroutines.each) > 0 {
			return nil
		} else if err != nil {
			return err
		}
		if event.Kind() == trace.EventSync {
			meter.read = 0
		}
		cycles.event(&event)
		goroutines.event(&event)
	}
}

// execTraceStacks numbers stacks, which a trace names afresh in each generation. Number 0 is the empty stack,
// which also stands for those past the bound.
type execTraceStacks struct {
	all        []evidence.Stack
	byText     map[string]int
	generation map[trace.Stack]int
	cost       int
}

func newExecTraceStacks() execTraceStacks {
	return execTraceStacks{all: []evidence.Stack{nil}, byText: map[string]int{"": 0}, generation: map[trace.Stack]int{}}
}

func (s *execTraceStacks) number(from trace.Stack) int {
	n, seen := s.generation[from]
	if seen || s.cost > profileMaxText {
		return n
	}
	var stack evidence.Stack
	var text []byte
	for frame := range from.Frames() {
		stack = append(stack, evidence.Frame{Function: frame.Func, File: frame.File, Line: int(frame.Line % (1 << 31))})
		text = fmt.Appendf(text, "%s:%d\n", frame.Func, frame.Line)
	}
	if n, seen = s.byText[string(text)]; !seen {
		n, s.all = len(s.all), append(s.all, stack)
		s.byText[string(text)] = n
		s.cost += 3*len(text) + profileFrameCost*len(stack)
	}
	s.generation[from] = n
	return n
}

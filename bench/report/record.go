package main

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"time"

	"github.com/google/pprof/profile"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/recording"
)

// A run is made up: a service that leaks until it is killed. It is written by the recorder's own writer.
type run struct {
	program, leaker string // the leaker is a function
	lasts           time.Duration
	stacks          int // in each heap profile, beside the leaker's
}

const (
	limit       = 512 * bytesize.MiB
	sampleEvery = 100 * time.Millisecond
	startLive   = 60 * bytesize.MiB
	leaked      = 410 * bytesize.MiB
)

func (r run) record(dir string) error {
	w, err := recording.Create(dir, recording.Header{Started: time.Date(2026, 3, 1, 3, 0, 0, 0, time.UTC), Program: r.program, PID: 1}, recording.DefaultBudget)
	if err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(1, 2))
	s := recording.Sample{Limit: limit, Native: 12 * bytesize.MiB, Kernel: 3 * bytesize.MiB, Stacks: 4 * bytesize.MiB, GCPercent: 100, MemoryLimit: limit - 24*bytesize.MiB}
	for s.Time = 0; s.Time <= r.lasts && err == nil; s.Time += sampleEvery {
		records := []recording.Record{&s}
		fresh := random.Int64N(6 * bytesize.MiB)
		s.Heap, s.Allocated, s.Goroutines = s.Heap+fresh, s.Allocated+fresh, 200+random.Int64N(40)
		if s.Heap >= s.Goal {
			s.Live = startLive + int64(leaked*float64(s.Time)/float64(r.lasts))
			s.Heap, s.Goal, s.Cycles = s.Live, min(2*s.Live, s.MemoryLimit-2*s.Stacks), s.Cycles+1
			s.CollectorCPU, s.ProgramCPU = s.CollectorCPU+20*time.Millisecond, s.Time
			records = append(records, &recording.Collection{Time: s.Time, Number: s.Cycles, Live: s.Live, Goal: s.Goal})
		}
		s.Go, s.Mapped = s.Heap+2*s.Stacks, s.Heap+2*s.Stacks
		if s.Pressure == 0 && s.Live > limit/5*4 {
			s.Pressure = 1
			records = append(records, &recording.Event{Time: s.Time, Kind: "pressure", Text: "high, in " + r.program})
		}
		err = w.Add(records...)
	}
	return errors.Join(err,
		w.Save(recording.File{Kind: recording.HeapFile, Baseline: true}, r.heap(0)),
		w.Save(recording.File{Kind: recording.HeapFile, Time: r.lasts}, r.heap(leaked)),
		w.Close(&recording.End{Time: r.lasts, Status: 137, OOMKilled: true, Gone: true}))
}

// heap returns the writer of a profile whose stacks are 10 to 30 calls deep, among as many functions as there are stacks.
func (r run) heap(leak int64) func(io.Writer) error {
	p := &profile.Profile{PeriodType: &profile.ValueType{Type: "space", Unit: "bytes"}, SampleType: []*profile.ValueType{
		{Type: "alloc_objects", Unit: "count"}, {Type: "alloc_space", Unit: "bytes"},
		{Type: "inuse_objects", Unit: "count"}, {Type: "inuse_space", Unit: "bytes"},
	}}
	call := func(name, file string) *profile.Location {
		id := uint64(len(p.Function) + 1)
		p.Function = append(p.Function, &profile.Function{ID: id, Name: name, Filename: file})
		p.Location = append(p.Location, &profile.Location{ID: id, Line: []profile.Line{{Function: p.Function[id-1], Line: 42}}})
		return p.Location[id-1]
	}
	leaker := call(r.leaker, "example.com/shop/"+r.leaker+".go")
	for i := range r.stacks {
		pkg := fmt.Sprintf("example.com/shop/internal/service/part%d", i%97)
		call(fmt.Sprintf("%s.(*Handler).process%d", pkg, i), fmt.Sprintf("%s/file%d.go", pkg, i%13))
	}
	p.Sample = append(p.Sample, &profile.Sample{Location: []*profile.Location{leaker, p.Location[1]}, Value: []int64{leak >> 10, leak, leak >> 10, leak}})
	random := rand.New(rand.NewPCG(3, 4))
	for range r.stacks {
		stack := make([]*profile.Location, 10+random.IntN(21))
		for depth, at := 0, 0; depth < len(stack); depth++ { // each function calls three others
			stack[len(stack)-1-depth], at = p.Location[1+at], (3*at+1+random.IntN(3))%r.stacks
		}
		size := 1 + random.Int64N(2*startLive/int64(r.stacks))
		inUse := size + size*leak/leaked/10
		p.Sample = append(p.Sample, &profile.Sample{Location: stack, Value: []int64{50, 50 * inUse, 1, inUse}})
	}
	return p.Write
}

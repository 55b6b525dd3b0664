package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/pprof/profile"

	"github.com/headroom/headroom/internal/recording"
)

// A record is what the benchmark reads of a recording.
type record struct {
	*recording.Timeline
	pauses []time.Duration
	strays int64 // the most of the fault's goroutines that a profile has
}

func isStray(name string) bool { return strings.Contains(name, "stray") }

func readRecording(dir string) (r record, err error) {
	runs, err := recording.Runs(dir)
	if err != nil || len(runs) != 1 {
		return r, errors.Join(err, fmt.Errorf("%d runs were recorded", len(runs)))
	}
	if r.Timeline, err = recording.ReadRun(runs[0].Dir); err != nil {
		return r, err
	}
	for _, e := range r.Events {
		if e.Kind == "pause" {
			length, err := time.ParseDuration(strings.Fields(strings.TrimPrefix(e.Text, "paused for "))[0])
			if err != nil {
				return r, err
			}
			r.pauses = append(r.pauses, length)
		}
	}
	files, _ := filepath.Glob(filepath.Join(runs[0].Dir, recording.GoroutineFile+"-*.pb.gz"))
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return r, err
		}
		p, err := profile.ParseData(data)
		if err != nil {
			return r, err
		}
		var count int64
		for _, s := range p.Sample {
			if slices.ContainsFunc(s.Location, func(l *profile.Location) bool { return isStray(l.Line[0].Function.Name) }) {
				count += s.Value[0]
			}
		}
		r.strays = max(r.strays, count)
	}
	return r, nil
}

func (r record) longestPause() time.Duration { return slices.Max(append(r.pauses, 0)) }

// evidence says how much of the fault the recording has. A quarter is enough: of the goroutines at the end, or of the room
// that the catalog left, in one walk's holders that are named after the fault.
func (r record) evidence(t trial) (what string, enough bool) {
	if slices.Contains(goroutineLeaks, kind{fault: t.fault}) {
		var most int64
		for _, s := range r.Samples {
			most = max(most, s.Goroutines)
		}
		return fmt.Sprintf("%d of %d goroutines", r.strays, most), r.strays > 1 && 4*r.strays >= most
	}
	var most int64
	byWalk := map[time.Duration]int64{}
	for _, h := range r.Holders {
		if isStray(h.Path + h.Type + h.Location) {
			byWalk[h.Time] += h.Bytes
			most = max(most, byWalk[h.Time])
		}
	}
	room := int64(t.limit*9/10 - t.base)
	return fmt.Sprintf("%d of %d MiB", most/mib, room), 4*most >= room*mib
}

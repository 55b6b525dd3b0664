package main

import (
	"context"
	"fmt"
	"time"

	"github.com/headroom/headroom/bench/internal/cli"
	"github.com/headroom/headroom/internal/testenv/harness"
)

const (
	longestBurst = 100 * time.Millisecond
	pausePerGiB  = 2.0 // seconds
)

// The lengths of the lists of faults have no factor in common with this one's, so that 20 runs are 20 different cases.
var limits = []int{64, 128, 256, 512, 1024}

// A kind is a fault, and the most MiB that a burst of it is left. Without that it is a leak, which takes some seconds.
type kind struct {
	fault string
	room  int
}

var (
	leaks          = []kind{{fault: "sessions"}, {fault: "list"}, {fault: "rows"}, {fault: "buffers"}}
	bursts         = []kind{{"buffers -small 8", 60}, {"rows -small 8", 30}, {"local -small 16", 50}, {"local -workers 4 -small 8", 80}}
	goroutineLeaks = []kind{{fault: "receive"}, {fault: "select"}, {fault: "holding"}, {fault: "deep"}}
)

func (k kind) in(limit, run int) trial {
	// Every third has time for a calm baseline.
	t := trial{fault: k.fault, limit: limit, calm: []time.Duration{300, 4000, 1000}[run%3] * time.Millisecond}
	if k.room > 0 {
		t.limit = min(limit, 192+limit/8) // more could not be filled in the time
		t.base = max(t.limit*9/10-k.room, t.limit/8)
	} else {
		t.base = limit * (1 + run%3) / 8
		t.pace = 2 * time.Second / time.Duration(limit)
	}
	return t
}

// kills has the subject killed under a peer, and looks for the fault in the recording.
func (b *bench) kills(kinds []kind, peer string) func(context.Context, string) error {
	return func(ctx context.Context, name string) error {
		b.Tables = append(b.Tables, harness.Table{{name, "Unrecorded, killed after", "Recorded", "Found", "The verdict names it", "Pauses", "Longest", "Seconds a GiB"}})
		var found, named, quick int
		var perGiB []float64
		for run := b.first; run < b.first+b.runs; run++ {
			k := kinds[run%len(kinds)]
			t, lasted := k.in(limits[run%len(limits)], run), ""
			if k.room > 0 {
				plain := t
				plain.calm = 0
				res, _, err := b.run(ctx, plain, fixed90)
				if err != nil {
					return err
				}
				d := time.Duration(lastFigure(res, "grew")) * time.Microsecond
				if lasted = d.Round(time.Millisecond).String(); res.OOMKilled && d > 0 && d <= longestBurst {
					quick++
				}
			}
			res, dir, err := b.run(ctx, t, peer)
			if err != nil {
				return err
			}
			r, err := readRecording(dir)
			if err != nil {
				return fmt.Errorf("%v: %w: %v", t, err, res)
			}
			what, enough := r.evidence(t)
			if enough && res.OOMKilled && !res.TimedOut {
				found++
			} else {
				what = "NOT ENOUGH: " + what
			}
			diagnosis, _ := cli.Doctor(ctx, dir) // its status is not 0 when it finds a fault
			names := isStray(diagnosis.First().Location.Function)
			if names {
				named++
			}
			longest := r.longestPause()
			rate := longest.Seconds() / (float64(t.limit) / 1024)
			if longest > 0 {
				perGiB = append(perGiB, rate)
			}
			b.row(t, lasted, harness.Ended(res).Outcome, what, fmt.Sprintf("%v (%s)", names, diagnosis.First().Kind), len(r.pauses), longest, fmt.Sprintf("%.2f", rate))
		}
		b.Add(name, harness.Judge("the cause is in the recording in 19 of 20", 20*found >= 19*b.runs,
			"%d of %d; the verdict names it in %d", found, b.runs, named).If(b.runs >= targetRuns))
		if kinds[0].room > 0 {
			b.Notes = append(b.Notes, fmt.Sprintf("Unrecorded, %d of the %d bursts were killed within %v.", quick, b.runs, longestBurst))
		}
		if peer == sidecar {
			b.Add(name, harness.Judge("never pauses", len(perGiB) == 0, "%d runs had a pause", len(perGiB)))
		} else {
			b.Add(name, harness.Under("a pause takes at most 2 s a GiB", pausePerGiB, harness.Summarise(perGiB), "s"))
		}
		return nil
	}
}

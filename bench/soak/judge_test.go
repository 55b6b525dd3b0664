package main

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/internal/testenv/harness"
)

// soundResult is an hour in which nothing went wrong, with the noise of real probes.
func soundResult(probes int) result {
	newHistory := func(name string) history {
		h := history{name: name, counts: map[counter]int64{}}
		for _, c := range []counter{kills, resizes, fullDisks, resumed, opened, audits, checked, answered, uploaded, inPieces, abandoned, downloaded, deleted, shed, noSpace} {
			h.counts[c] = 100_000
		}
		for i := range int64(probes) {
			wobble := i * 7 % 3
			h.readings = append(h.readings, reading{
				at: time.Duration(i) * time.Minute, live: 2*mib + wobble<<16, resident: 20*mib + wobble*mib, goroutines: 12 + wobble/2, descriptors: 30,
			})
		}
		return h
	}
	return result{length: time.Hour, longLife: 45 * time.Minute, share: newHistory("share"), flags: newHistory("flags")}
}

// wantMisses checks that just the targets that begin with these words are not met.
func wantMisses(t *testing.T, r result, want ...string) {
	t.Helper()
	var missed []string
	for _, v := range judge(r) {
		if v.Status != harness.Met {
			missed = append(missed, v.Workload+": "+v.Target+": "+v.Figure)
		}
	}
	if !slices.EqualFunc(missed, want, strings.HasPrefix) {
		t.Errorf("missed %q, want %q", missed, want)
	}
}

func TestASoundRunMeetsEveryTarget(t *testing.T) {
	wantMisses(t, soundResult(fewestReadings))
	wantMisses(t, soundResult(42))
}

func TestEachFaultMissesItsTarget(t *testing.T) {
	for fault, want := range map[counter]string{
		died: "no unplanned kill", lost: "every acknowledged upload", reappeared: "deleted files", halfFile: "no half-file", corrupt: "the database",
		undocumented: "only documented", stalled: "service resumes", unreadable: "the recording",
	} {
		r := soundResult(42)
		r.share.counts[fault] = 1
		wantMisses(t, r, "share: "+want)
	}
	for fault, want := range map[counter]string{
		died: "no unplanned kill", wrongAnswer: "every 200", undocumented: "only documented", stalled: "service resumes", unreadable: "the recording",
	} {
		r := soundResult(42)
		r.flags.counts[fault] = 1
		wantMisses(t, r, "flags: "+want)
	}
}

func TestARunThatProvesNothingMisses(t *testing.T) {
	for _, c := range []struct {
		spoil func(*result)
		want  []string
	}{
		{func(r *result) { r.longLife = 29 * time.Minute }, []string{"both: one unbroken life"}},
		{func(r *result) { r.brokeOff = errors.New("a hang") }, []string{"both: one unbroken life"}},
		{func(r *result) { r.share.counts[uploaded] = 1000 }, []string{"share: at least 1800"}},
		{func(r *result) { r.share.counts[noSpace] = 0 }, []string{"share: at least"}},
		{func(r *result) { r.flags.counts[answered] = 1000 }, []string{"flags: at least 36000"}},
		{func(r *result) { r.flags.counts[shed] = 0 }, []string{"flags: at least"}},
		{func(r *result) { r.flags.counts[kills] = 0 }, []string{"flags: no unplanned kill"}},
		{func(r *result) { r.share.counts[checked] = 0 }, []string{"share: the database"}},
		{func(r *result) { r.flags.readings = r.flags.readings[:4] }, slices.Repeat([]string{"flags: growth"}, len(gauges))},
	} {
		r := soundResult(42)
		c.spoil(&r)
		wantMisses(t, r, c.want...)
	}
}

func TestLeaksAreFoundAndOddProbesAreNot(t *testing.T) {
	leaks := map[string]func(*reading, float64){
		"live heap":       func(r *reading, part float64) { r.live += int64(part * 5 * mib) },
		"resident memory": func(r *reading, part float64) { r.resident += int64(part * 12 * mib) },
		"goroutines":      func(r *reading, part float64) { r.goroutines += int64(part * 4) },
		"descriptors":     func(r *reading, part float64) { r.descriptors += int64(part * 4) },
	}
	only := func(when bool, part float64) float64 {
		if when {
			return part
		}
		return 0
	}
	for _, shape := range []struct {
		name  string
		part  func(i, n int) float64
		leaks bool
	}{
		{"steady", func(i, n int) float64 { return float64(i) / float64(n-1) }, true},
		{"a step", func(i, n int) float64 { return only(i > n/2, 1) }, true},
		{"late", func(i, n int) float64 { return only(i >= n-max(2, n/12), 1) }, true},
		{"steady, after an odd first probe", func(i, n int) float64 { return only(i == 0, 9) + 2*float64(i)/float64(n-1) + only(i > 2, 1) }, true},
		{"an odd last probe", func(i, n int) float64 { return only(i == n-1, 9) }, false},
		{"an odd probe midway", func(i, n int) float64 { return only(i == n/2, 9) }, false},
		{"falling", func(i, n int) float64 { return float64(n - i) }, false},
	} {
		for gauge, leak := range leaks {
			t.Run(shape.name+"/"+gauge, func(t *testing.T) {
				for _, n := range []int{fewestReadings, 42} {
					r := soundResult(n)
					for i := range n {
						leak(&r.share.readings[i], shape.part(i, n))
					}
					if shape.leaks {
						wantMisses(t, r, "share: growth in "+gauge)
					} else {
						wantMisses(t, r)
					}
				}
			})
		}
	}
}

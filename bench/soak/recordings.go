package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/headroom/headroom/bench/internal/cli"
	"github.com/headroom/headroom/internal/recording"
)

type sample = recording.Sample

// timeline reads the recording of the last life. It is how the soak sees inside a server that has no page for that.
func (s *server) timeline() (*recording.Timeline, error) {
	l := s.last
	if l.run == "" {
		runs, err := recording.Runs(s.recordings)
		i := slices.IndexFunc(runs, func(r recording.Run) bool { return r.Started.After(l.started) })
		if i < 0 {
			return nil, errors.Join(errors.New("there is no recording"), err)
		}
		l.run = runs[i].Dir
	}
	t, err := recording.ReadRun(l.run)
	if err != nil {
		return nil, err
	}
	if len(t.Samples) == 0 {
		return nil, errors.New("the recording has no sample")
	}
	for _, each := range t.Samples {
		s.peak = max(s.peak, float64(each.Use())/float64(max(1, each.Limit)))
	}
	return t, nil
}

// awaitSample returns the first sample from now on that is wanted.
func (s *server) awaitSample(ctx context.Context, what string, wanted func(sample) bool) (last sample, err error) {
	var cause error
	since := time.Now()
	err = await(ctx, fmt.Sprintf("%s in the recording of %s", what, s.name), func() bool {
		var t *recording.Timeline
		if t, cause = s.timeline(); cause != nil {
			return false
		}
		last = t.Samples[len(t.Samples)-1]
		return t.Started.Add(last.Time).After(since) && wanted(last)
	})
	if err != nil {
		return last, errors.Join(fmt.Errorf("%w; the last sample is %+v", err, last), cause)
	}
	return last, nil
}

func anySample(sample) bool { return true }

// openRecording reads the recording of a kill, with its profiles, as "headroom doctor" does.
func (s *server) openRecording(ctx context.Context) error {
	t, err := s.timeline()
	if err != nil {
		s.fault(unreadable, "%v", err)
		return nil
	}
	d, err := cli.Doctor(ctx, s.last.run)
	if err != nil {
		return err
	}
	// A kill or a full disk may tear a line of the timeline, which costs that line. Any other file appears whole.
	broken := func(s cli.Source) bool {
		return s.Problem != "" && (filepath.Base(s.Name) != recording.TimelineFile || len(t.Damage) == 0)
	}
	isTimeline := func(s cli.Source) bool { return filepath.Base(s.Name) == recording.TimelineFile && len(s.Formats) > 0 }
	if i := slices.IndexFunc(d.Sources, broken); i >= 0 {
		s.fault(unreadable, "%s: %s", d.Sources[i].Name, d.Sources[i].Problem)
	} else if !slices.ContainsFunc(d.Sources, isTimeline) {
		s.fault(unreadable, "the doctor finds no timeline in %s", s.last.run)
	} else {
		s.count(opened)
	}
	return nil
}

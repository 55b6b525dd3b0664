package watch

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/headroom/headroom/cmd/internal/observe/probe"
	"github.com/headroom/headroom/internal/recording"
)

// A folder holds recordings. It is watched by the run that is being written, or else the one that tells the most.
type folder struct {
	dir   string
	limit int64

	run      string // the folder of the run in state
	state    State
	earlier  string
	starting bool // the run that was read last has a writer
}

func (f *folder) Poll(ctx context.Context) (State, error) {
	err := f.read()
	if f.run == "" {
		// A run that has just started has its first sample within moments.
		ticker := time.NewTicker(100 * time.Millisecond)
		defer ticker.Stop()
		for tries := 30; err != nil && f.starting && tries > 0 && sleep(ctx, ticker); tries-- {
			err = f.read()
		}
	}
	if err != nil && f.run == "" {
		return State{}, err
	}
	if f.state.Problem = ""; err != nil {
		f.state.Problem = err.Error()
	}
	return f.state, nil
}

func (f *folder) read() error {
	run := f.run
	if !f.state.Running || f.state.Problem != "" {
		var err error
		if run, err = f.choose(); err != nil || run == f.run && !f.state.Running {
			return err
		}
	}
	f.starting = recording.IsRunning(run)
	timeline, err := recording.ReadRun(run)
	if err != nil {
		return fmt.Errorf("%s: %w", run, err)
	}
	if len(timeline.Samples) == 0 {
		return fmt.Errorf("%s holds no sample yet", run)
	}
	if f.run != "" && run != f.run {
		f.earlier = earlierRun(&f.state)
	}
	for i := range timeline.Samples {
		timeline.Samples[i].Limit = probe.Tighter(max(timeline.Samples[i].Limit, 0), f.limit)
	}
	f.run, f.state = run, State{Timeline: *timeline, Name: nameOf(cmp.Or(timeline.Program, "a program"), timeline.PID)}
	if f.earlier != "" {
		f.state.Notes = append(f.state.Notes, f.earlier)
	}
	if !timeline.Running { // or the line that is being written would count
		for _, damage := range timeline.Damage {
			f.state.Notes = append(f.state.Notes, "the recording is damaged: "+damage)
		}
	}
	if timeline.Died() {
		f.state.Notes = append(f.state.Notes, "for the cause, run: headroom doctor "+run)
	}
	return nil
}

// choose returns the folder of the run to show. It may have been given that, or its timeline.
func (f *folder) choose() (string, error) {
	if info, err := os.Stat(f.dir); err == nil && !info.IsDir() {
		if filepath.Base(f.dir) != recording.TimelineFile || !info.Mode().IsRegular() {
			return "", fmt.Errorf("%q is not a folder of recordings; headroom doctor reads other files", f.dir)
		}
		return filepath.Dir(f.dir), nil
	}
	if info, err := os.Stat(filepath.Join(f.dir, recording.TimelineFile)); err == nil && info.Mode().IsRegular() {
		return f.dir, nil
	}
	runs, err := recording.Runs(f.dir)
	if err != nil {
		return "", err
	}
	if len(runs) == 0 {
		return "", fmt.Errorf("%q holds no recording; set HEADROOM_DIR to it, or use headroom run --record", f.dir)
	}
	for _, run := range slices.Backward(runs) {
		// In a crash loop a run may be over before it is seen.
		if run.Err == nil && (run.Running || f.run != "" && run.Started.After(f.state.Started.Add(f.state.Lasted()))) {
			return run.Dir, nil
		}
	}
	return cmp.Or(f.run, runs[recording.MostRelevant(runs)].Dir), nil
}

func (*folder) Close() {}

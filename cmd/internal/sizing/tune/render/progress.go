package render

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/headroom/headroom/cmd/internal/sizing/tune"
	"github.com/headroom/headroom/internal/bytesize"
)

const (
	barWidth   = 20
	redrawTime = 500 * time.Millisecond
	// hintAfter is when a first run that has not ended may be a server.
	hintAfter = 30 * time.Second
	eraseLine = "\r\x1b[K"
)

// Progress is a [tune.Runner] that tells of the runs of another.
type Progress struct {
	tune.Runner
	Out   io.Writer
	Width int    // of a terminal, on which one line is redrawn; 0 gives a line for each run
	Hint  string // is said if the first run takes long

	done  int
	spent time.Duration
}

// Run makes the run and shows it.
func (p *Progress) Run(ctx context.Context, trial tune.Trial) (tune.Run, error) {
	began, stop := time.Now(), make(chan struct{})
	var showing sync.WaitGroup
	showing.Go(func() { p.show(trial, began, stop) })
	run, err := p.Runner.Run(ctx, trial)
	close(stop)
	showing.Wait()

	p.done, p.spent = p.done+1, p.spent+time.Since(began)
	if p.Width == 0 && err == nil {
		fmt.Fprintf(p.Out, "headroom: run %d of about %d, %s: %s after %s, peak %s\n", p.done, p.done-1+trial.RunsAhead,
			describe(trial), outcomeWords(run.Outcome), seconds(run.Elapsed.Seconds()), bytesize.Format(run.Peak))
	}
	return run, err
}

func (p *Progress) show(trial tune.Trial, began time.Time, stop <-chan struct{}) {
	erase := ""
	if p.Width > 0 {
		erase = eraseLine
		defer fmt.Fprint(p.Out, erase)
	}
	ticker := time.NewTicker(redrawTime)
	defer ticker.Stop()
	for {
		if p.done == 0 && p.Hint != "" && time.Since(began) > hintAfter {
			fmt.Fprintf(p.Out, "%sheadroom: %s\n", erase, p.Hint)
			p.Hint = ""
		}
		if p.Width > 0 {
			line := p.bar(trial, time.Since(began))
			fmt.Fprint(p.Out, erase+line[:min(len(line), p.Width-1)])
		}
		select {
		case <-stop:
			return
		case <-ticker.C:
		}
	}
}

func (p *Progress) bar(trial tune.Trial, running time.Duration) string {
	filled := barWidth * p.done / (p.done + trial.RunsAhead)
	clock := fmt.Sprintf("%v so far", roughly(running))
	if p.done > 0 {
		each := p.spent / time.Duration(p.done)
		clock = fmt.Sprintf("about %v left", roughly(each*time.Duration(trial.RunsAhead)-min(running, each)))
	}
	return fmt.Sprintf("[%-*s] run %d, %s: %s", barWidth, strings.Repeat("=", filled), p.done+1, clock, describe(trial))
}

func describe(trial tune.Trial) string {
	switch trial.Phase {
	case tune.Baseline:
		return "baseline"
	case tune.Confirming:
		return "confirming " + trial.Setting.String()
	}
	return trial.Setting.String()
}

package watch

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/report"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
	"github.com/headroom/headroom/internal/bytesize"
)

// Lines writes a line for each poll, until the run ends, opts.Count is reached or ctx is done. A server that does not
// answer is waited for. What is not a sample starts with "#", and is written only when it changes.
func Lines(ctx context.Context, target Target, out io.Writer, opts Options) error {
	ticker := time.NewTicker(opts.Interval)
	defer ticker.Stop()
	var before State
	for polls := 1; ; polls++ {
		state, err := target.Poll(ctx)
		if ctx.Err() != nil {
			return nil
		}
		if err == nil {
			_, err = io.WriteString(out, changedLines(before, state))
		}
		if before = state; err != nil || !state.Running || polls == opts.Count || !sleep(ctx, ticker) {
			return err
		}
	}
}

// changedLines returns the lines for what has changed.
func changedLines(before, now State) string {
	var text strings.Builder
	comment := func(line string) { text.WriteString("# " + tty.Safe(line) + "\n") }
	fresh := !now.Started.Equal(before.Started) || len(before.Samples) == 0
	if fresh {
		comment(now.Name)
		for _, f := range figures(now.last()) {
			if f.size > 0 {
				f.name += " " + bytesize.Format(f.size)
			}
			comment(f.name + ": " + f.why)
		}
	}
	if fresh || now.last() != before.last() {
		text.WriteString(sampleLine(now) + "\n")
	}
	if !now.Running {
		comment(report.Ending(&now.Timeline))
	}
	if now.Problem != "" && now.Problem != before.Problem {
		comment(now.Problem)
	}
	for _, note := range now.Notes {
		if !slices.Contains(before.Notes, note) {
			comment(note)
		}
	}
	return text.String()
}

// sampleLine is logfmt, and leaves out what is not known.
func sampleLine(state State) string {
	s := state.last()
	line := "time=" + state.Started.Add(s.Time).UTC().Format("2006-01-02T15:04:05.000Z")
	use := report.Use(s)
	if fromURLAlone(s) {
		use = s.Go // as from a URL that has no RSS
	}
	for _, t := range []amount{
		{use, "use"}, {s.Limit, "limit"}, {s.WorkingSet, "working_set"}, {s.Resident, "rss"}, {s.Heap, "heap"}, {s.Live, "live"},
		{s.Native, "outside_go"}, {s.Others, "others"}, {s.Tmpfs, "tmpfs"}, {s.Kernel, "kernel"}, {s.Cache, "cache"},
	} {
		if t.size > 0 {
			line += " " + t.name + "=" + strings.ReplaceAll(bytesize.Format(t.size), " ", "")
		}
	}
	if s.Goroutines > 0 {
		line += fmt.Sprintf(" goroutines=%d collections=%d", s.Goroutines, s.Cycles)
	}
	if level, _, short := strings.Cut(pressure(s), " "); short {
		line += " pressure=" + level
	}
	return line
}

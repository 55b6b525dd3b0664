package recording

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"time"
)

const (
	runPrefix = "run-"
	runStamp  = "20060102T150405Z"
)

func runPattern(head Header) string {
	name := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, head.Program)
	return runPrefix + head.Started.UTC().Format(runStamp) + "-" + name[:min(len(name), 32)] + "-*"
}

// IsRunName reports whether name is that of a run's folder. Nothing else in a folder is ever counted or removed.
func IsRunName(name string) bool {
	rest, ok := strings.CutPrefix(name, runPrefix)
	parts := strings.Split(rest, "-")
	if !ok || len(parts) != 3 {
		return false
	}
	_, err := time.Parse(runStamp, parts[0])
	return err == nil
}

// A Run is what the start and the end of a timeline show.
type Run struct {
	Dir string
	Header
	Lasted   time.Duration
	Running  bool
	Died     bool  // see [Timeline.Died]
	Profiled bool  // it has a profile
	Err      error // why its timeline cannot be read
}

// Ended returns the time of the run's last record.
func (r Run) Ended() time.Time { return r.Started.Add(r.Lasted) }

// Runs lists the runs in dir, in the order of their ends.
func Runs(dir string) ([]Run, error) {
	entries, err := os.ReadDir(dir)
	var runs []Run
	for _, entry := range entries {
		if entry.IsDir() && IsRunName(entry.Name()) {
			runs = append(runs, readRunInfo(filepath.Join(dir, entry.Name())))
		}
	}
	sort.SliceStable(runs, func(i, j int) bool { return runs[i].Ended().Before(runs[j].Ended()) })
	return runs, err
}

func readRunInfo(dir string) Run {
	run := Run{Dir: dir, Running: IsRunning(dir), Profiled: len(listFiles(dir)) > 0}
	t, err := readEnds(filepath.Join(dir, TimelineFile))
	if run.Err = err; err == nil {
		t.Running = run.Running
		run.Header, run.Lasted, run.Died = t.Header, t.Lasted(), t.Died()
	}
	if stamp, ok := strings.CutPrefix(filepath.Base(dir), runPrefix); ok && run.Started.IsZero() {
		run.Started, _ = time.Parse(runStamp, stamp[:len(runStamp)]) // IsRunName has checked it
	}
	return run
}

// readEnds reads only the first and the last lines, since it runs in programs that are short of memory and time.
func readEnds(name string) (*Timeline, error) {
	const start, end = 512, 16 << 10
	f, size, err := openRegular(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if size <= start+end {
		return Read(f)
	}
	return Read(io.MultiReader(io.NewSectionReader(f, 0, start), bytes.NewReader([]byte{'\n'}), io.NewSectionReader(f, size-end, end)))
}

// MostRelevant returns the index of the run that a person would ask about, or -1 if there is none: the last that died, where
// one with a profile counts for more, or else the last.
func MostRelevant(runs []Run) int {
	rank := func(r Run) int {
		switch {
		case r.Err != nil:
			return 0
		case r.Died && r.Profiled:
			return 3
		case r.Died:
			return 2
		}
		return 1
	}
	best := -1
	for i, r := range runs {
		if best < 0 || cmp.Or(cmp.Compare(rank(r), rank(runs[best])), r.Ended().Compare(runs[best].Ended())) >= 0 {
			best = i
		}
	}
	return best
}

// Previous returns the run that a start of head's program follows: the last of them to have ended, unless another
// start has followed it already. Call it before [Create].
func Previous(dir string, head Header) (Run, bool) {
	runs, _ := Runs(dir) // a folder that cannot be read has no run to tell of
	runs = slices.DeleteFunc(runs, func(r Run) bool {
		return r.Program != head.Program || r.Outside != head.Outside
	})
	for _, r := range slices.Backward(runs) {
		if !r.Running {
			return r, !slices.ContainsFunc(runs, func(later Run) bool { return later.Started.After(r.Ended()) })
		}
	}
	return Run{}, false
}

package recording

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"time"
)

const (
	block   = 4096 // what a file's size is rounded up to
	maxRuns = 64   // so that a look through them stays cheap
)

// A folder holds runs within one budget.
type folder struct {
	dir    string
	budget int64
}

// timelineRoom is set aside for each live run, so that it can append without asking.
func (f folder) timelineRoom() int64 { return min(max(f.budget/32, 128<<10), 1<<20) }

// runRoom leaves room for the two runs that are never removed, and for two more.
func (f folder) runRoom() int64 { return f.budget / 4 }

func (f folder) fileRoom(kind string) int64 {
	if kind == TraceFile {
		return f.budget / 8
	}
	return f.budget / 16
}

// makeRoom removes ended runs until want more bytes fit, and returns how many of them do. It needs the folder's lock.
func (f folder) makeRoom(want int64, forNewRun bool) int64 {
	sizes, free := map[string]int64{}, f.budget-block
	entries, _ := os.ReadDir(f.dir) // the write that follows reports the trouble
	for _, entry := range entries {
		if dir := filepath.Join(f.dir, entry.Name()); entry.IsDir() && IsRunName(entry.Name()) {
			sizes[dir] = f.cleanUp(dir)
			free -= sizes[dir]
		}
	}
	enough := func() bool { return free >= want && (!forNewRun || len(sizes) < maxRuns) }
	if !enough() {
		runs, _ := Runs(f.dir)
		for _, run := range evictable(runs) {
			if removeRun(run.Dir) {
				free += sizes[run.Dir]
				delete(sizes, run.Dir)
			}
			if enough() {
				break
			}
		}
	}
	return min(max(free, 0), want)
}

// cleanUp clears what a kill has left in a run, and returns the bytes that the run has or may take.
func (f folder) cleanUp(dir string) int64 {
	running := IsRunning(dir)
	size := int64(block)
	if running {
		size += f.timelineRoom()
	}
	entries, _ := os.ReadDir(dir) // another user's run is not ours to count
	for _, entry := range entries {
		name, taken := filepath.Join(dir, entry.Name()), sizeOnDisk(entry)
		switch most := f.fileRoom(CrashFile); {
		case !isOurs(entry.Name()), running && strings.HasPrefix(entry.Name(), TimelineFile):
			taken = 0
		case running || !entry.Type().IsRegular():
		case strings.HasSuffix(name, PartSuffix) && os.Remove(name) == nil:
			taken = 0
		case entry.Name() == CrashFile && taken > most+block && os.Truncate(name, most) == nil: // the runtime knows no bound
			taken = most
		}
		size += taken
	}
	return size
}

func sizeOnDisk(entry fs.DirEntry) int64 {
	info, err := entry.Info()
	if err != nil {
		return 0
	}
	return (info.Size() + block - 1) / block * block
}

func isOurs(name string) bool {
	name = strings.TrimSuffix(name, PartSuffix)
	_, ok := ParseFile(name)
	return ok || name == TimelineFile || name == CrashFile
}

// removeRun leaves alone what a person has put there, such as a report.
func removeRun(dir string) bool {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if isOurs(entry.Name()) {
			err = cmp.Or(err, os.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	_ = os.Remove(dir) // only if it is empty now
	return err == nil
}

// evictable returns the runs that may be removed, the least useful first. A run is worth its length against its age,
// so a crash loop's brief runs push out one another, and not the long one before them. Of those that died, the
// most relevant and the longest always stay.
func evictable(runs []Run) []Run {
	if len(runs) == 0 {
		return nil
	}
	relevant, longest := runs[MostRelevant(runs)], Run{}
	for _, r := range runs {
		if r.Died && r.Lasted > longest.Lasted {
			longest = r
		}
	}
	now := runs[len(runs)-1].Ended()
	worth := func(r Run) float64 {
		length := float64(r.Lasted + time.Millisecond)
		worth := length / (length + float64(now.Sub(r.Ended())))
		if r.Died {
			return 100 * worth
		}
		return worth
	}
	runs = slices.DeleteFunc(slices.Clone(runs), func(r Run) bool {
		return r.Running || r.Died && (r.Dir == relevant.Dir || r.Dir == longest.Dir)
	})
	sort.SliceStable(runs, func(i, j int) bool { return worth(runs[i]) < worth(runs[j]) })
	return runs
}

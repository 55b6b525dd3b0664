package input

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/recording"
)

// recordingEntries leaves out of a folder the runs but the most relevant one, and out of a run what holds nothing yet.
func (in *reader) recordingEntries(dir string, entries []fs.DirEntry) []fs.DirEntry {
	runs, _ := recording.Runs(dir) // the caller has named any trouble with dir
	best := recording.MostRelevant(runs)
	for i, run := range runs {
		if _, newer := errors.AsType[*recording.NewerError](run.Err); newer && i != best {
			in.skip(run.Dir, run.Err)
		}
	}
	if len(runs) > 1 {
		in.facts.Runs = runs
		in.skip(dir, evidence.OtherRuns(len(runs), runs[best].Dir))
	}
	isRun := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == recording.TimelineFile })
	if isRun {
		// The profiles of a later format may not mean what they do in this one.
		if err := recording.CheckVersion(dir); err != nil {
			in.skip(dir, err)
			return nil
		}
	}
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		if isRun {
			info, err := e.Info()
			return err != nil || strings.HasSuffix(e.Name(), recording.PartSuffix) || e.Name() == recording.CrashFile && info.Size() == 0
		}
		return e.IsDir() && recording.IsRunName(e.Name()) && best >= 0 && e.Name() != filepath.Base(runs[best].Dir)
	})
}

package evidence

import (
	"fmt"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/headroom/headroom/internal/recording"
)

// RecordingFormat names the recorder's files among a Source's formats.
const RecordingFormat = "headroom recording"

// OfTimeline returns the facts of a run that is held in memory.
func OfTimeline(name string, t *recording.Timeline) *Facts {
	f := &Facts{
		Sources:   []Source{{Name: name, Formats: []string{RecordingFormat}}},
		Timelines: []Timeline{{At: Origin{Source: name}, Timeline: *t}},
	}
	f.Reconcile()
	return f
}

// OtherRuns says that of several recorded runs only the one in the folder chosen is read.
func OtherRuns(runs int, chosen string) error {
	return fmt.Errorf("of its %d runs only %s is read in full, and of the rest how they ended; to judge another, give that run's own folder", runs, path.Base(filepath.ToSlash(chosen)))
}

// reconcileRecordings keeps the most relevant run, and adds what the rules need of it to the other facts. A folder's was chosen
// at a glance, to spare reading the rest; a bundle's, a log's and those of several arguments cannot be.
func (f *Facts) reconcileRecordings() {
	f.Timelines = slices.DeleteFunc(f.Timelines, func(t Timeline) bool { return len(t.Samples) == 0 })
	if len(f.Timelines) == 0 {
		return
	}
	runs := make([]recording.Run, len(f.Timelines))
	for i, t := range f.Timelines {
		runs[i] = recording.Run{Header: t.Header, Lasted: t.Lasted(), Died: t.Died() || t.inLog(), Profiled: !t.inLog() && len(t.Sites) > 0}
	}
	if len(f.Runs) == 0 {
		f.Runs = slices.SortedStableFunc(slices.Values(runs), func(a, b recording.Run) int { return a.Ended().Compare(b.Ended()) })
	}
	best := recording.MostRelevant(runs)
	chosen, others := f.Timelines[best], 0
	for _, t := range slices.Delete(slices.Clone(f.Timelines), best, best+1) {
		if folder := path.Dir(t.At.Source); !t.inLog() && folder != path.Dir(chosen.At.Source) && recording.IsRunName(path.Base(folder)) {
			f.dropFrom(folder + "/")
			others++
		}
	}
	if folder := path.Dir(chosen.At.Source); others > 0 && !chosen.inLog() {
		f.Sources = append(f.Sources, Source{Name: path.Dir(folder), Problem: OtherRuns(others+1, folder).Error()})
	}
	if !chosen.inLog() {
		f.joinSources(path.Dir(chosen.At.Source))
	}
	f.Timelines = []Timeline{chosen}
	f.addRecording(chosen)
}

// joinSources lets a run's timeline stand for its many profiles, but for those with a problem.
func (f *Facts) joinSources(folder string) {
	f.Sources = slices.DeleteFunc(f.Sources, func(s Source) bool {
		_, ours := recording.ParseFile(path.Base(s.Name))
		return ours && s.Problem == "" && path.Dir(s.Name) == folder
	})
}

func (t Timeline) inLog() bool { return t.At.Line > 0 }

// dropFrom removes every fact whose source begins with prefix.
func (f *Facts) dropFrom(prefix string) {
	for _, list := range f.lists() {
		kept := list.Slice(0, 0)
		for i := range list.Len() {
			if !strings.HasPrefix(sourceOf(list.Index(i)), prefix) {
				kept = reflect.Append(kept, list.Index(i))
			}
		}
		list.Set(kept)
	}
}

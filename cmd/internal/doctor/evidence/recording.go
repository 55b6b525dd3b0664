package evidence

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/headroom/headroom/internal/recording"
)

func init() {
	binaryFormats = append(binaryFormats, binaryFormat{"headroom recording", recording.Matches, recordingRead})
	textFormats = append(textFormats, textFormat{"headroom's snapshot in a log", func(f *Facts) parser { return &recordingInLog{facts: f} }})
}

func recordingRead(facts *Facts, source string, r io.Reader) error {
	running := recording.IsRunning(filepath.Dir(filepath.FromSlash(source)))
	t, err := recording.Read(r)
	if err != nil {
		return err
	}
	t.Running = running && t.End == nil
	facts.Timelines = append(facts.Timelines, Timeline{At: Origin{Source: source}, Timeline: *t})
	if len(t.Damage) > 0 {
		return errors.New(strings.Join(t.Damage, "; "))
	}
	return nil
}

// A recordingInLog finds what the recorder logs as memory runs out, and at the next start.
type recordingInLog struct {
	facts  *Facts
	reader recording.SummaryReader
	source string
}

func (p *recordingInLog) line(l *line) {
	if bytes.Contains(l.text, []byte("headroom: ")) {
		p.source = l.at.Source
		p.reader.Read(string(l.text), l.at.Line)
	}
}

func (p *recordingInLog) end() bool {
	if p.reader.Timeline != nil {
		p.facts.Timelines = append(p.facts.Timelines, Timeline{At: Origin{p.source, p.reader.Line}, Timeline: *p.reader.Timeline})
	}
	return p.reader.Timeline != nil
}

// recordingEntries leaves out of a folder the runs but the telling one, and out of a run what holds nothing yet.
func (in *input) recordingEntries(dir string, entries []fs.DirEntry) []fs.DirEntry {
	runs, _ := recording.Runs(dir) // the caller has named any trouble with dir
	telling := recording.Telling(runs)
	for i, run := range runs {
		if _, newer := errors.AsType[*recording.NewerError](run.Err); newer && i != telling {
			in.skip(run.Dir, run.Err)
		}
	}
	if len(runs) > 1 {
		in.skip(dir, recordingOthers(len(runs), runs[telling].Dir))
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
		return e.IsDir() && recording.IsRunName(e.Name()) && telling >= 0 && e.Name() != filepath.Base(runs[telling].Dir)
	})
}

func recordingOthers(runs int, chosen string) error {
	return fmt.Errorf("of its %d runs only %s is read; to read another, give that run's own folder", runs, path.Base(filepath.ToSlash(chosen)))
}

// settleRecordings keeps the telling run, and adds what the rules need of it to the other facts. A folder's was chosen
// at a glance, to spare reading the rest; a bundle's, a log's and those of several arguments cannot be.
func (f *Facts) settleRecordings() {
	f.Timelines = slices.DeleteFunc(f.Timelines, func(t Timeline) bool { return len(t.Samples) == 0 })
	if len(f.Timelines) == 0 {
		return
	}
	runs := make([]recording.Run, len(f.Timelines))
	for i, t := range f.Timelines {
		runs[i] = recording.Run{Header: t.Header, Lasted: t.Lasted(), Died: t.Died() || t.inLog(), Profiled: !t.inLog() && len(t.Sites) > 0}
	}
	telling := recording.Telling(runs)
	chosen, others := f.Timelines[telling], 0
	for _, t := range slices.Delete(slices.Clone(f.Timelines), telling, telling+1) {
		if folder := path.Dir(t.At.Source); !t.inLog() && folder != path.Dir(chosen.At.Source) && recording.IsRunName(path.Base(folder)) {
			f.dropFrom(folder + "/")
			others++
		}
	}
	if folder := path.Dir(chosen.At.Source); others > 0 && !chosen.inLog() {
		f.Sources = append(f.Sources, Source{Name: path.Dir(folder), Problem: recordingOthers(others+1, folder).Error()})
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
			if !strings.HasPrefix(orderSource(list.Index(i)), prefix) {
				kept = reflect.Append(kept, list.Index(i))
			}
		}
		list.Set(kept)
	}
}

package formats

import (
	"errors"
	"io"
	"path/filepath"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/unwrap"
	"github.com/headroom/headroom/internal/recording"
)

func recordingRead(facts *evidence.Facts, source string, r io.Reader) error {
	running := recording.IsRunning(filepath.Dir(filepath.FromSlash(source)))
	t, err := recording.Read(r)
	if err != nil {
		return err
	}
	t.Running = running && t.End == nil
	facts.Timelines = append(facts.Timelines, evidence.Timeline{At: evidence.Origin{Source: source}, Timeline: *t})
	if len(t.Damage) > 0 {
		return errors.New(strings.Join(t.Damage, "; "))
	}
	return nil
}

// A recordingInLog finds what the recorder logs as memory runs out, and at the next start.
type recordingInLog struct {
	facts  *evidence.Facts
	reader recording.SummaryReader
	source string
}

func openRecordingInLog(facts *evidence.Facts) parser { return &recordingInLog{facts: facts} }

func (p *recordingInLog) line(l *unwrap.Line) {
	if mentions(l.Text, "headroom", ": ") {
		p.source = l.At.Source
		p.reader.Read(string(l.Text), l.At.Line)
	}
}

func (p *recordingInLog) end() bool {
	if p.reader.Timeline != nil {
		p.facts.Timelines = append(p.facts.Timelines, evidence.Timeline{At: evidence.Origin{Source: p.source, Line: p.reader.Line}, Timeline: *p.reader.Timeline})
	}
	return p.reader.Timeline != nil
}

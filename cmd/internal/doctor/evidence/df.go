package evidence

import (
	"bytes"
	"regexp"

	"github.com/headroom/headroom/internal/bytesize"
)

func init() { textFormats = append(textFormats, textFormat{"df", openDF}) }

var dfRow = regexp.MustCompile(`^(?:tmpfs|shm)(?:\s+tmpfs)?\s+[\d.,]+[KMGT]?i?\s+([\d.,]+[KMGT]?)i?\s+[\d.,]+[KMGT]?i?\s+\d+%\s+(/\S*)$`)

// df finds the fullest of the file systems that live in memory.
type df struct {
	facts   *Facts
	unit    int64 // of a bare number, or 0 if it counts inodes
	fullest Container
}

func openDF(facts *Facts) parser { return &df{facts: facts, unit: bytesize.KiB} }

func (p *df) line(l *line) {
	switch text := sysTrim(l.text); {
	case bytes.HasPrefix(text, []byte("Filesystem ")):
		if p.unit = bytesize.KiB; bytes.Contains(text, []byte("1M-blocks")) {
			p.unit = bytesize.MiB
		} else if bytes.Contains(text, []byte("Inodes")) {
			p.unit = 0
		}
	case p.unit > 0 && (bytes.HasPrefix(text, []byte("tmpfs")) || bytes.HasPrefix(text, []byte("shm"))):
		if m := dfRow.FindSubmatch(text); m != nil {
			if used := sysScaled(string(m[1]), p.unit, l.at); used.Known && used.Value >= p.fullest.VolumeUse.Value {
				p.fullest = Container{Snapshot: Snapshot{l.at, l.time}, MemoryVolume: Name{"a tmpfs at " + string(m[2]), l.at}, VolumeUse: used}
			}
		}
	}
}

func (p *df) end() bool {
	if p.fullest.VolumeUse.Known {
		p.facts.Containers = sysAppend(p.facts.Containers, p.fullest)
	}
	return p.fullest.VolumeUse.Known
}

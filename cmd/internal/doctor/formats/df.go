package formats

import (
	"bytes"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/unwrap"
	"github.com/headroom/headroom/cmd/internal/lazyregexp"
	"github.com/headroom/headroom/internal/bytesize"
)

var dfRow = lazyregexp.New(`^(?:tmpfs|shm)(?:\s+tmpfs)?\s+[\d.,]+[KMGT]?i?\s+([\d.,]+[KMGT]?)i?\s+[\d.,]+[KMGT]?i?\s+\d+%\s+(/\S*)$`)

// df finds the fullest of the file systems that live in memory.
type df struct {
	facts   *evidence.Facts
	unit    int64 // of a bare number, or 0 if it counts inodes
	fullest evidence.Container
}

func openDF(facts *evidence.Facts) parser { return &df{facts: facts, unit: bytesize.KiB} }

func (p *df) line(l *unwrap.Line) {
	switch text := trim(l.Text); {
	case bytes.HasPrefix(text, []byte("Filesystem ")):
		if p.unit = bytesize.KiB; bytes.Contains(text, []byte("1M-blocks")) {
			p.unit = bytesize.MiB
		} else if bytes.Contains(text, []byte("Inodes")) {
			p.unit = 0
		}
	case p.unit > 0 && (bytes.HasPrefix(text, []byte("tmpfs")) || bytes.HasPrefix(text, []byte("shm"))):
		if m := dfRow().FindSubmatch(text); m != nil {
			if used := parseSize(string(m[1]), p.unit, l.At); used.Known && used.Value >= p.fullest.VolumeUse.Value {
				p.fullest = evidence.Container{Snapshot: l.Snapshot(), MemoryVolume: evidence.Name{Text: "a tmpfs at " + string(m[2]), At: l.At}, VolumeUse: used}
			}
		}
	}
}

func (p *df) end() bool {
	if p.fullest.VolumeUse.Known {
		p.facts.Containers = appendBounded(p.facts.Containers, p.fullest)
	}
	return p.fullest.VolumeUse.Known
}

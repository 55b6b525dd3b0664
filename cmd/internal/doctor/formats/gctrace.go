package formats

import (
	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/unwrap"
	"github.com/headroom/headroom/cmd/internal/observe/gctrace"
)

const (
	gctraceMaxWriters = 32
	gctraceMaxPieces  = 8   // lines over which one may be torn or wrapped
	gctraceMaxPiece   = 512 // bytes kept of each
)

// A gctraceParser finds the lines of gctrace, and joins those that are in pieces.
type gctraceParser struct {
	facts   *evidence.Facts
	writers map[string]*gctraceWriter
	torn    int // writers with a line pending
	runs    cycleRuns
}

// A gctraceWriter holds the pieces of a line that was wrapped, or torn by other output.
type gctraceWriter struct {
	text   []byte
	pieces int
	from   evidence.Snapshot
}

func openGCTrace(facts *evidence.Facts) parser {
	return &gctraceParser{facts: facts, writers: map[string]*gctraceWriter{}}
}

func (p *gctraceParser) line(l *unwrap.Line) {
	start := gctrace.Index(l.Text)
	if p.torn > 0 {
		if w := p.writers[l.Writer]; w != nil && w.pieces > 0 {
			if start < 0 {
				w.text = append(w.text, l.Text[:min(len(l.Text), gctraceMaxPiece)]...)
				w.pieces++
			}
			if start >= 0 || w.pieces > gctraceMaxPieces || gctrace.HasEnd(w.text) {
				p.flush(l.Writer, w)
			}
		}
	}
	if start < 0 {
		return
	}
	text, from := l.Text[start:], l.Snapshot()
	w := p.writers[l.Writer]
	if gctrace.HasEnd(text) || w == nil && len(p.writers) == gctraceMaxWriters {
		p.add(l.Writer, text, from)
		return
	}
	if w == nil {
		w = new(gctraceWriter)
		p.writers[l.Writer] = w
	}
	w.text, w.pieces, w.from = append(w.text[:0], text[:min(len(text), gctraceMaxPiece)]...), 1, from
	p.torn++
}

func (p *gctraceParser) flush(name string, w *gctraceWriter) {
	p.add(name, w.text, w.from)
	w.pieces = 0
	p.torn--
}

func (p *gctraceParser) add(writer string, text []byte, from evidence.Snapshot) {
	if cycle, ok := gctrace.Parse(text); ok {
		p.runs.add(writer, from, evidence.Cycle{At: from.At, Cycle: cycle})
	}
}

func (p *gctraceParser) end() bool {
	for name, w := range p.writers {
		if w.pieces > 0 {
			p.flush(name, w)
		}
	}
	return p.runs.addTo(p.facts)
}

package recording

import (
	"bytes"
	"errors"
	"hash/crc32"
	"strconv"
	"time"
)

// A line is a tag, fields and a checksum, with spaces between. A field is a whole number or a quoted Go string.
const (
	headerTag     = "headroom-recording"
	sampleTag     = "s"
	collectionTag = "gc"
	eventTag      = "event"
	processTag    = "process"
	siteTag       = "site"
	holderTag     = "holder"
	endTag        = "end"

	maxText   = 1500    // bytes of a string that are written
	maxLine   = 1 << 14 // bytes in a line
	maxNumber = 1 << 58 // so that sums of fields cannot overflow
)

// Version is that of the format which this release writes. It reads every earlier one.
const Version = 1

// A codec writes fields to buf, or reads them from it, so that each record lists its fields once.
// Fields that a line lacks stay zero, and further ones are ignored: a later release may add some.
type codec struct {
	reading bool
	buf     []byte
	bad     bool
}

func (c *codec) numbers(all ...*int64) {
	for _, n := range all {
		switch {
		case !c.reading:
			c.buf = strconv.AppendInt(append(c.buf, ' '), min(max(*n, -1), maxNumber), 10)
		case len(c.buf) > 0:
			var word []byte
			var err error
			word, c.buf, _ = bytes.Cut(c.buf, []byte{' '})
			*n, err = strconv.ParseInt(string(word), 10, 64)
			c.bad = c.bad || err != nil || *n < -1 || *n > maxNumber
		}
	}
}

// times are written in microseconds.
func (c *codec) times(all ...*time.Duration) {
	for _, d := range all {
		n := d.Microseconds()
		if c.numbers(&n); c.reading {
			*d = time.Duration(n) * time.Microsecond
			c.bad = c.bad || n < 0 || n > 1<<52
		}
	}
}

func (c *codec) flag(b *bool) {
	var n int64
	if *b {
		n = 1
	}
	c.numbers(&n)
	*b = n != 0
}

func (c *codec) text(s *string) {
	switch {
	case !c.reading:
		c.buf = strconv.AppendQuote(append(c.buf, ' '), (*s)[:min(len(*s), maxText)])
	case len(c.buf) > 0:
		quoted, err := strconv.QuotedPrefix(string(c.buf))
		if err == nil {
			*s, err = strconv.Unquote(quoted)
		}
		c.buf, c.bad = bytes.TrimPrefix(c.buf[len(quoted):], []byte{' '}), c.bad || err != nil
	}
}

func (h *Header) fields(c *codec) string {
	version, started, pid := int64(Version), h.Started.UnixMicro(), int64(h.PID)
	c.numbers(&version, &started, &pid)
	c.text(&h.Program)
	c.text(&h.Go)
	c.flag(&h.Outside)
	if c.reading {
		h.Started, h.PID = time.UnixMicro(started).UTC(), int(pid)
	}
	return headerTag
}

func (s *Sample) fields(c *codec) string {
	c.times(&s.Time)
	c.numbers(&s.Limit, &s.Go, &s.Native, &s.Unsplit, &s.Others, &s.Tmpfs, &s.Kernel,
		&s.Cache, &s.Swap, &s.Resident, &s.WorkingSet,
		&s.Heap, &s.Live, &s.Goal, &s.Stacks, &s.Mapped, &s.Goroutines,
		&s.Allocated, &s.Cycles, &s.Refaulted, &s.Kills)
	c.times(&s.CollectorCPU, &s.ProgramCPU)
	c.numbers(&s.Pressure, &s.MemoryLimit, &s.GCPercent, &s.Promised, &s.Waiting, &s.Refused, &s.KernelCache)
	return sampleTag
}

func (g *Collection) fields(c *codec) string {
	c.times(&g.Time)
	c.numbers(&g.Number, &g.Live, &g.Goal)
	c.flag(&g.Forced)
	return collectionTag
}

func (e *Event) fields(c *codec) string {
	c.times(&e.Time)
	c.text(&e.Kind)
	c.text(&e.Text)
	return eventTag
}

func (p *Process) fields(c *codec) string {
	c.times(&p.Time)
	c.numbers(&p.PID, &p.Resident)
	c.text(&p.Name)
	return processTag
}

func (s *Site) fields(c *codec) string {
	c.times(&s.Time)
	c.text(&s.Kind)
	c.numbers(&s.Amount, &s.Before)
	c.text(&s.Stack)
	return siteTag
}

func (h *Holder) fields(c *codec) string {
	c.times(&h.Time)
	c.numbers(&h.Live)
	c.flag(&h.Baseline)
	c.numbers(&h.Bytes, &h.Objects, &h.Count)
	c.flag(&h.Rest)
	for _, s := range []*string{&h.Path, &h.Root, &h.Type, &h.Unit, &h.Kind, &h.What, &h.Cure, &h.Location, &h.Stack} {
		c.text(s)
	}
	for i := range h.Allocated {
		c.numbers(&h.Allocated[i].Bytes)
		c.text(&h.Allocated[i].Call)
	}
	c.text(&h.Name)
	return holderTag
}

func (e *End) fields(c *codec) string {
	c.times(&e.Time)
	c.numbers(&e.Status)
	c.flag(&e.OOMKilled)
	c.flag(&e.Gone)
	return endTag
}

// appendLine adds r's line to out. It allocates nothing once c and out have grown.
func (c *codec) appendLine(out []byte, r Record) []byte {
	c.reading, c.buf = false, c.buf[:0]
	tag := r.fields(c)
	return seal(append(append(out, tag...), c.buf...), len(out))
}

// seal ends the line that begins at out[start].
func seal(out []byte, start int) []byte {
	sum := crc32.ChecksumIEEE(out[start:])
	out = append(out, ' ')
	for shift := 28; shift >= 0; shift -= 4 {
		out = append(out, "0123456789abcdef"[sum>>shift&15])
	}
	return append(out, '\n')
}

var errDamaged = errors.New("the line is damaged")

// A decoder reads lines into records of its own, each valid until the next of its kind.
type decoder struct {
	codec
	header     Header
	sample     Sample
	collection Collection
	event      Event
	process    Process
	site       Site
	holder     Holder
	end        End
}

// decode returns nil for a whole line of a kind that it does not know.
func (d *decoder) decode(line []byte) (Record, error) {
	line = bytes.TrimRight(line, " \t\r\n")
	cut := len(line) - len(" 01234567")
	if cut < 1 || line[cut] != ' ' {
		return nil, errDamaged
	}
	sum, err := strconv.ParseUint(string(line[cut+1:]), 16, 32)
	if err != nil || uint32(sum) != crc32.ChecksumIEEE(line[:cut]) {
		return nil, errDamaged
	}
	tag, rest, _ := bytes.Cut(line[:cut], []byte{' '})
	var r Record
	switch string(tag) {
	case headerTag:
		r = cleared(&d.header)
	case sampleTag:
		r = cleared(&d.sample)
	case collectionTag:
		r = cleared(&d.collection)
	case eventTag:
		r = cleared(&d.event)
	case processTag:
		r = cleared(&d.process)
	case siteTag:
		r = cleared(&d.site)
	case holderTag:
		r = cleared(&d.holder)
	case endTag:
		r = cleared(&d.end)
	default:
		return nil, nil
	}
	d.codec = codec{reading: true, buf: rest}
	if r.fields(&d.codec); d.bad {
		return nil, errDamaged
	}
	return r, nil
}

func cleared[T any](p *T) *T {
	*p = *new(T)
	return p
}

package formats

import (
	"bytes"
	"math"
	"strconv"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/unwrap"
	"github.com/headroom/headroom/cmd/internal/lazyregexp"
)

const heapTextDefaultRate = 512 << 10 // runtime.MemProfileRate

var heapTextRecord = lazyregexp.New(`^(\d{1,15}): (\d{1,15}) \[(\d{1,15}): (\d{1,15})\] @(?: heap/(\d{1,15}))?`)

// A heapTextParser reads debug=1 heap and allocs profiles, with or without their header.
type heapTextParser struct {
	facts  *evidence.Facts
	series profileSeries[evidence.HeapProfile]

	profile evidence.HeapProfile
	site    evidence.HeapSite // whose stack is being read
	stack   profileStack
	rate    float64
	header  evidence.HeapSite // its totals, which cover the records that a paste leaves out
}

func openHeapText(facts *evidence.Facts) parser {
	return &heapTextParser{facts: facts, rate: heapTextDefaultRate}
}

func (p *heapTextParser) line(l *unwrap.Line) {
	text := trim(l.Text)
	if len(text) < 4 {
		return
	}
	switch first := text[0]; {
	case first == '#' && string(text) == "# runtime.MemStats":
		p.endProfile()
	case first == '#' || first == '0' && text[1] == 'x':
		p.stack.add(text)
	case first-'0' <= 9:
		if _, rest := cutNumber(text); bytes.HasPrefix(rest, []byte(": ")) {
			p.record(l, text)
		} else if p.stack.open && bytes.Contains(rest, []byte(" @ 0x")) {
			p.endRecord() // a record of another sort of profile
		}
	case first == 'h' && bytes.HasPrefix(text, []byte("heap profile: ")):
		if match := heapTextRecord().FindSubmatch(text[len("heap profile: "):]); match != nil {
			p.endProfile()
			if twice, err := strconv.ParseFloat(string(match[5]), 64); err == nil {
				p.rate = twice / 2
			}
			p.header = heapTextSite(l.At, match, 0)
			p.begin(l)
		}
	}
}

func (p *heapTextParser) begin(l *unwrap.Line) {
	total := evidence.Figure{Known: true, At: l.At}
	p.profile = evidence.HeapProfile{Snapshot: l.Snapshot(), InUse: total, Allocated: total}
}

func (p *heapTextParser) record(l *unwrap.Line, text []byte) {
	match := heapTextRecord().FindSubmatch(text[:min(len(text), 80)])
	if match == nil {
		return
	}
	if !p.profile.InUse.Known {
		p.begin(l)
	}
	p.endRecord()
	p.site, p.stack.open = heapTextSite(l.At, match, p.rate), true
	p.profile.InUse.Value += p.site.InUse
	p.profile.Allocated.Value += p.site.Allocated
}

func (p *heapTextParser) endRecord() {
	var open bool
	if p.site.Stack, open = p.stack.take(); open {
		p.stack.addSite(&p.profile, p.site)
	}
}

func heapTextSite(at evidence.Origin, match [][]byte, rate float64) evidence.HeapSite {
	site := evidence.HeapSite{At: at}
	site.InUseObjects, site.InUse = heapTextScale(match[1], match[2], rate)
	site.AllocatedObjects, site.Allocated = heapTextScale(match[3], match[4], rate)
	return site
}

// heapTextScale undoes sampling, which takes an object with the chance 1-exp(-size/rate).
func heapTextScale(countText, sizeText []byte, rate float64) (objects, size int64) {
	objects, _ = strconv.ParseInt(string(countText), 10, 64)
	size, _ = strconv.ParseInt(string(sizeText), 10, 64)
	if objects == 0 || size == 0 || rate <= 1 {
		return objects, size
	}
	const most = 1 << 50
	scale := -1 / math.Expm1(-float64(size)/float64(objects)/rate)
	return int64(min(float64(objects)*scale, most)), int64(min(float64(size)*scale, most))
}

func (p *heapTextParser) endProfile() {
	p.endRecord()
	if p.profile.InUse.Known {
		p.profile.InUse.Value = max(p.profile.InUse.Value, p.header.InUse)
		p.profile.Allocated.Value = max(p.profile.Allocated.Value, p.header.Allocated)
		p.series.add(p.profile, p.stack.cost)
	}
	p.profile, p.stack, p.header = evidence.HeapProfile{}, profileStack{}, evidence.HeapSite{}
}

func (p *heapTextParser) end() bool {
	p.endProfile()
	return p.series.addTo(&p.facts.Heaps)
}

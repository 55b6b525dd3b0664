package formats

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/unwrap"
	"github.com/headroom/headroom/cmd/internal/lazyregexp"
)

const (
	fatalMaxKept   = 16
	fatalMaxFrames = 100
	fatalMaxStray  = 20 // lines of other output, after which the stack is given up
)

var (
	fatalWording = lazyregexp.New(`out of memory|cannot allocate memory|failed to reserve page \w+|` +
		`cannot map pages in arena|cannot reserve arena|failed to commit pages|exceeds address space limit|` +
		`failed to allocate aligned heap|address space collisions|address space conflict`)
	fatalBlock   = lazyregexp.New(`out of memory: cannot allocate (\d+)-byte block(?: \((\d+) in use\))?`)
	fatalWindows = lazyregexp.New(`VirtualAlloc of (\d+) bytes failed with errno=(\d+)`)
	fatalThread  = lazyregexp.New(`pthread_create failed|failed to create new OS thread|program exceeds \d+-thread limit`)
	fatalAbsurd  = lazyregexp.New(`(?:make|grow)slice: (?:len|cap) out of range|bytes\.Buffer: too large`)
	// The one stack that matters keeps its line whatever follows it, and takes no logger's caller for it.
	fatalPlace = lazyregexp.New(`^((?:(?:/|[A-Za-z]:[/\\])[^=]*?|[^\s=]+?)\.(?:go|s|c):\d+)(?:.* fp=0x([0-9a-f]+) sp=|$|[^\d:\]>])`)
)

// fatalSizeArgument says which argument of a call is the size asked for.
var fatalSizeArgument = map[string]int{
	"runtime.mallocgc": 0, "runtime.mallocgcLarge": 0, "runtime.largeAlloc": 0, "runtime.(*mcache).allocLarge": 1,
	"runtime.sysMap": 1, "runtime.sysMapOS": 1, "runtime.sysUsed": 1, "runtime.sysUsedOS": 1,
}

// fatalPagesArgument says the same of calls that count the runtime's pages.
var fatalPagesArgument = map[string]int{"runtime.(*mheap).grow": 1, "runtime.(*mheap).allocSpan": 1, "runtime.(*mheap).alloc": 1}

const runtimePage = 8 << 10

// A fatalParser reads the runtime's fatal errors for want of memory, and the stack that asked.
type fatalParser struct {
	facts  *evidence.Facts
	all    []evidence.Fatal
	open   bool // the last of all is being read
	thrown bool // its "fatal error" line has been seen
	writer string
	stack  *evidence.Stack
	stray  int
	wide   bool  // a frame pointer needs more than 32 bits
	exact  bool  // Asked is the program's own request
	unsure int64 // the last size that had a question mark
}

func openFatal(facts *evidence.Facts) parser { return &fatalParser{facts: facts} }

func (p *fatalParser) line(l *unwrap.Line) {
	if len(l.Text) > 1024 || p.announcement(l) || !p.open || l.Writer != p.writer {
		return
	}
	fatal, text := &p.all[len(p.all)-1], string(bytes.TrimSpace(l.Text))
	switch {
	case text == "":
	case text == "runtime stack:" && fatal.RuntimeStack == nil:
		p.stack = &fatal.RuntimeStack
	case strings.HasPrefix(text, "goroutine ") && strings.HasSuffix(text, ":"):
		// The one that asked comes first, and is running.
		p.open = fatal.Stack == nil && strings.Contains(text, "[running")
		p.stack = &fatal.Stack
	case strings.HasPrefix(text, "created by "):
		p.open = false
	case p.frame(fatal, text, l.At):
	default:
		p.stray++
		p.open = p.stray < fatalMaxStray
	}
}

// announcement reads the lines that precede the stacks.
func (p *fatalParser) announcement(l *unwrap.Line) bool {
	if bytes.IndexByte(l.Text, ':') < 0 {
		return false
	}
	_, message, thrown := bytes.Cut(l.Text, []byte("fatal error: "))
	if thrown && string(message) == "stack overflow" {
		fatal := p.begin(l)
		fatal.Message, fatal.Absurd, p.thrown = string(message), true, true
		return true
	}
	if (bytes.HasSuffix(l.Text, []byte("out of range")) || bytes.HasSuffix(l.Text, []byte("too large"))) && bytes.Contains(l.Text, []byte("panic")) {
		if m := fatalAbsurd().Find(l.Text); m != nil {
			fatal := p.begin(l)
			fatal.Message, fatal.Absurd, p.thrown = string(m), true, true
			return true
		}
	}
	if thrown {
		// Compilers and PHP have fatal errors too, with other words in them.
		if len(message) > 70 || !fatalWording().Match(message) || bytes.Contains(message, []byte("allocated")) {
			return false
		}
		p.begin(l).Message, p.thrown = string(bytes.TrimSpace(message)), true
		return true
	}
	if !bytes.Contains(l.Text, []byte("runtime: ")) && !bytes.HasPrefix(l.Text, []byte("runtime/cgo: ")) {
		return false
	}
	if m := fatalThread().Find(l.Text); m != nil {
		fatal := p.begin(l)
		fatal.Message, fatal.Thread, p.thrown = string(m), true, true
		return true
	}
	if m := fatalBlock().FindSubmatch(l.Text); m != nil {
		fatal := p.begin(l)
		fatal.Asked, fatal.InUse = fatalFigure(string(m[1]), l.At), fatalFigure(string(m[2]), l.At)
		return true
	}
	if m := fatalWindows().FindSubmatch(l.Text); m != nil {
		fatal := p.begin(l)
		fatal.Asked = fatalFigure(string(m[1]), l.At)
		fatal.Errno, _ = strconv.Atoi(string(m[2]))
		return true
	}
	return false
}

func (p *fatalParser) begin(l *unwrap.Line) *evidence.Fatal {
	if !p.open || p.thrown && len(p.all[len(p.all)-1].Stack)+len(p.all[len(p.all)-1].RuntimeStack) > 0 {
		if len(p.all) == fatalMaxKept {
			p.all = slices.Delete(p.all, 0, 1)
		}
		all := append(p.all, evidence.Fatal{Snapshot: l.Snapshot(), Message: "out of memory"})
		*p = fatalParser{facts: p.facts, all: all, open: true, writer: l.Writer}
	}
	return &p.all[len(p.all)-1]
}

func (p *fatalParser) frame(fatal *evidence.Fatal, text string, at evidence.Origin) bool {
	if p.stack == nil {
		p.stack = &fatal.RuntimeStack
	}
	stack := *p.stack
	if name, ok := tracebackCall([]byte(text)); ok {
		function := string(name)
		*p.stack = append(stack, evidence.Frame{Function: function})
		p.open = len(stack) < fatalMaxFrames
		i, sized := fatalSizeArgument[function]
		if args := strings.Split(text[len(name)+1:len(text)-1], ", "); sized && i < len(args) && !p.exact {
			own := !strings.HasPrefix(function, "runtime.sys")
			if size := p.size(args[i], at); size.Value > 0 && (own || !fatal.Asked.Known) {
				fatal.Asked, p.exact = size, own
			}
		} else if i, paged := fatalPagesArgument[function]; paged && i < len(args) && !fatal.Asked.Known {
			pages, unsure := strings.CutSuffix(args[i], "?")
			if n := fatalFigure(pages, at).Value; n < 1<<40 && unsure {
				fatal.Asked = p.size(strconv.FormatInt(n*runtimePage, 10)+"?", at)
			} else if n < 1<<40 && n > 0 {
				fatal.Asked = evidence.Known(n*runtimePage, at)
			}
		}
		return true
	}
	m := fatalPlace().FindStringSubmatch(text)
	if m == nil || len(stack) == 0 || stack[len(stack)-1].File != "" {
		return false
	}
	last := &stack[len(stack)-1]
	*last = tracebackFrame([]byte(last.Function), []byte(m[1]))
	if m[2] != "" {
		p.wide = p.wide || len(m[2]) > 8
		// Windows puts system stacks low even in a 64-bit process, but never goroutines'.
		fatal.Narrow = !p.wide && (p.stack == &fatal.Stack || fatal.Narrow)
	}
	if strings.HasSuffix(last.File, "_386.s") || strings.HasSuffix(last.File, "_arm.s") || strings.HasSuffix(last.File, "_32bit.go") {
		fatal.Narrow = true
	}
	return true
}

// size reads an argument. One with a question mark is whatever the register last held, so it counts only if two calls agree.
func (p *fatalParser) size(argument string, at evidence.Origin) evidence.Figure {
	text, unsure := strings.CutSuffix(argument, "?")
	size := fatalFigure(text, at)
	if !unsure {
		return size
	}
	const lowestHeapAddress = 0xc0 << 32
	before := p.unsure
	if p.unsure = size.Value; size.Value != before || size.Value < 1<<26 || size.Value >= lowestHeapAddress {
		return evidence.Figure{}
	}
	return size
}

func fatalFigure(text string, at evidence.Origin) evidence.Figure {
	n, err := strconv.ParseUint(text, 0, 60)
	if err != nil {
		return evidence.Figure{}
	}
	return evidence.Known(int64(n), at)
}

func (p *fatalParser) end() bool {
	p.facts.Fatals = append(p.facts.Fatals, p.all...)
	return len(p.all) > 0
}

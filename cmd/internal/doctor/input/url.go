package input

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"time"

	"github.com/headroom/headroom/cmd/internal/observe/endpoint"
)

// The defaults for a URL.
const (
	DefaultInterval = 10 * time.Second // between its two samples
	DefaultTimeout  = 20 * time.Second // for one request, with its body
)

// liveMaxDump is the most goroutines of which a full dump is asked. It tells how long each has waited,
// but stops the program while it is written.
const liveMaxDump = 10_000

// liveAddress matches a URL, or a host and port.
var liveAddress = regexp.MustCompile(`^([a-zA-Z]+://|(.*@)?([\w.-]+|\[[0-9a-fA-F:]+\]):\d+(/|$))`)

// A liveProgram is one that serves net/http/pprof.
type liveProgram struct {
	*endpoint.Program
	in *reader
}

// live samples a running program twice, to show what grows.
func (in *reader) live(address string) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = in.opts.TLS.Clone()
	transport.DisableKeepAlives = true // an idle connection's goroutines would be in the program's profile
	program, err := endpoint.OpenProgram(address, &http.Client{Transport: transport, CheckRedirect: endpoint.SameServer})
	if err != nil {
		in.skip("the URL", err)
		return
	}
	if in.opts.Memory != nil {
		program.Memory = in.opts.Memory(program, in.opts.PID, in.opts.Limit)
	}
	p := liveProgram{program, in}
	defer func() { in.taken = time.Time{} }()

	pages, err := p.first()
	if err != nil {
		in.skip(p.String(), err)
		return
	}
	if len(pages) == 0 || !in.wait(p.Name(""), cmp.Or(in.opts.Interval, DefaultInterval)) {
		return
	}
	for _, page := range pages {
		if err := p.sample(page, 2); err != nil {
			in.skip(p.Name(page.Path)+"#2", err)
		}
	}
}

// first takes the first sample, and returns the pages that were of use. An error means that nothing answers.
func (p *liveProgram) first() (pages []endpoint.Page, _ error) {
	goroutines, err := p.goroutinePage()
	_, answered := errors.AsType[endpoint.Status](err)
	if _, costly := errors.AsType[endpoint.TooCostly](err); err != nil && !answered && !costly {
		return nil, err
	}
	facts := p.in.facts
	try := func(page endpoint.Page, optional bool) bool {
		if err := p.sample(page, 1); err != nil {
			p.in.skip(p.Name(page.Path), err)
		}
		last := len(facts.Sources) - 1
		used := last >= 0 && len(facts.Sources[last].Formats) > 0
		if used {
			pages = append(pages, page)
		} else if optional && last >= 0 {
			facts.Sources = facts.Sources[:last]
		}
		return used
	}

	// The figures are read before the heap profile, whose collection would change them.
	readings := len(facts.Runtime)
	for _, page := range p.Figures() {
		if len(facts.Runtime) == readings {
			try(page, true)
		}
	}
	// A profile is as old as the last collection, so ask for one. Only the text form has MemStats.
	heap := endpoint.Page{Path: p.Profiles + "/heap", Query: "gc=1"}
	if len(facts.Runtime) == readings {
		heap.Query += "&debug=1"
	}
	// Whoever names a page of figures has not asked for profiles, and need not hear that there are none.
	named := len(pages) > 0 && pages[0].Path == p.Named
	hasHeap, hasGoroutines := try(heap, named), try(goroutines, named)
	// Of several addresses, the one with the profiles is the one to ask again.
	if hasHeap || hasGoroutines || len(pages) > 0 && facts.Target.Profiles == "" {
		facts.Target.Profiles, facts.Target.Withheld = p.Name(p.Profiles), p.HasSecrets()
	}
	return pages, nil
}

func (p *liveProgram) goroutinePage() (endpoint.Page, error) {
	page := endpoint.Page{Path: p.Profiles + "/goroutine", Query: "debug=1"}
	err := p.get(page, func(body io.Reader) {
		var total int
		if _, err := fmt.Fscanf(bufio.NewReader(body), "goroutine profile: total %d", &total); err == nil && total <= liveMaxDump {
			page.Query = "debug=2"
		}
	})
	if err == nil {
		ctx, cancel := context.WithTimeout(p.in.ctx, cmp.Or(p.in.opts.Timeout, DefaultTimeout))
		defer cancel()
		if _, err := p.Check(ctx, page); err != nil {
			page.Query = "debug=1"
		}
	}
	return page, err
}

func (p *liveProgram) sample(page endpoint.Page, number int) error {
	return p.get(page, func(body io.Reader) {
		p.in.taken = time.Now()
		p.in.stream(fmt.Sprintf("%s#%d", p.Name(page.Path), number), body)
	})
}

func (p *liveProgram) get(page endpoint.Page, read func(body io.Reader)) error {
	timeout := cmp.Or(p.in.opts.Timeout, DefaultTimeout)
	ctx, cancel := context.WithTimeoutCause(p.in.ctx, timeout, fmt.Errorf("it took more than %v", timeout))
	defer cancel()
	return p.Get(ctx, page, MaxResponse, func(body io.Reader) error {
		read(body)
		return nil
	})
}

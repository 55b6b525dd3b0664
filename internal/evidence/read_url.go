package evidence

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/headroom/headroom/internal/endpoint"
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
	in     *input
	client *http.Client
	base   url.URL // with the user's credentials and query, so it is never printed
}

// A livePage is one thing to fetch.
type livePage struct{ path, query string }

// live samples a running program twice, to show what grows.
func (in *input) live(address string) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	base, err := url.Parse(address)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" || endpoint.HasStrayPassword(base) {
		in.skip("the URL", errors.New("it is not a valid http or https URL; percent-encode any password"))
		return
	}
	p := liveProgram{in: in, base: *base, client: &http.Client{CheckRedirect: liveRedirect}}
	defer func() { in.taken = time.Time{} }()

	pages, err := p.first()
	if err != nil {
		in.skip(p.name(base.Path), err)
		return
	}
	if len(pages) == 0 || !in.wait(p.name(""), cmp.Or(in.opts.Interval, DefaultInterval)) {
		return
	}
	for _, page := range pages {
		if err := p.sample(page, 2); err != nil {
			in.skip(p.name(page.path)+"#2", err)
		}
	}
}

// first takes the first sample, and returns the pages that were of use. An error means that nothing answers.
func (p *liveProgram) first() (pages []livePage, _ error) {
	root, profiles, other := endpoint.Layout(p.base.Path)
	goroutines, err := p.goroutinePage(profiles + "/goroutine")
	if _, answered := errors.AsType[endpoint.Status](err); err != nil && !answered {
		return nil, err
	}
	facts := p.in.facts
	try := func(page livePage, optional bool) bool {
		if err := p.sample(page, 1); err != nil {
			p.in.skip(p.name(page.path), err)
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
	if other != "" {
		try(livePage{path: other}, true)
	}
	for _, path := range []string{root + "/metrics", root + "/debug/vars"} {
		if len(facts.Runtime) == readings {
			try(livePage{path: path}, true)
		}
	}
	// A profile is as old as the last collection, so ask for one. Only the text form has MemStats.
	heap := livePage{profiles + "/heap", "gc=1"}
	if len(facts.Runtime) == readings {
		heap.query += "&debug=1"
	}
	// Whoever names a page of figures has not asked for profiles, and need not hear that there are none.
	named := other != "" && len(pages) > 0 && pages[0].path == other
	hasHeap, hasGoroutines := try(heap, named), try(goroutines, named)
	// Of several addresses, the one with the profiles is the one to ask again.
	if hasHeap || hasGoroutines || len(pages) > 0 && facts.Target.Profiles == "" {
		p.becomeTarget(profiles)
	}
	return pages, nil
}

func (p *liveProgram) becomeTarget(profiles string) {
	public := url.URL{Scheme: p.base.Scheme, Host: p.base.Host, Path: profiles}
	target := &p.in.facts.Target
	target.Profiles = public.String()
	target.Withheld = p.base.User != nil || endpoint.PageRequest(p.in.ctx, p.base, profiles, "").URL.RawQuery != ""
}

func (p *liveProgram) goroutinePage(path string) (livePage, error) {
	page := livePage{path, "debug=1"}
	err := p.get(page, func(body io.Reader) {
		var total int
		if _, err := fmt.Fscanf(bufio.NewReader(body), "goroutine profile: total %d", &total); err == nil && total <= liveMaxDump {
			page.query = "debug=2"
		}
	})
	return page, err
}

func (p *liveProgram) sample(page livePage, number int) error {
	return p.get(page, func(body io.Reader) {
		p.in.taken = time.Now()
		p.in.stream(fmt.Sprintf("%s#%d", p.name(page.path), number), body)
	})
}

func (p *liveProgram) name(path string) string { return p.base.Scheme + "://" + p.base.Host + path }

func (p *liveProgram) get(page livePage, read func(body io.Reader)) error {
	timeout := cmp.Or(p.in.opts.Timeout, DefaultTimeout)
	ctx, cancel := context.WithTimeoutCause(p.in.ctx, timeout, fmt.Errorf("it took more than %v", timeout))
	defer cancel()

	request := endpoint.PageRequest(ctx, p.base, page.path, page.query)
	request.Close = true
	response, err := p.client.Do(request)
	if err != nil {
		return endpoint.Cause(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return endpoint.Status(response.StatusCode)
	}
	if response.ContentLength > MaxResponse {
		return errLiveSize
	}
	read(&liveBody{r: response.Body, left: MaxResponse})
	return nil
}

func liveRedirect(next *http.Request, earlier []*http.Request) error {
	first := earlier[0].URL
	switch {
	case next.URL.Host != first.Host || next.URL.Scheme != first.Scheme:
		return errors.New("it redirects to another host, port or scheme, which is not followed")
	case len(earlier) > 5:
		return errors.New("it redirects too many times")
	}
	return nil
}

var errLiveSize = fmt.Errorf("the response has more than %d MiB", MaxResponse>>20)

// A liveBody fails at its bound, where io.LimitReader would pass for the end.
type liveBody struct {
	r    io.Reader
	left int
}

func (b *liveBody) Read(p []byte) (int, error) {
	n, err := b.r.Read(p)
	if b.left -= n; b.left < 0 {
		return 0, errLiveSize
	}
	return n, err
}

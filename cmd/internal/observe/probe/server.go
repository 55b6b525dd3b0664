package probe

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/headroom/headroom/cmd/internal/observe/endpoint"
	"github.com/headroom/headroom/internal/recording"
)

const (
	requestTimeout = 5 * time.Second
	maxPage        = 16 << 20 // bytes; the reader may share the program's limit
)

// ErrNoFigures means that a server answers, but has none of the pages that tell of a Go program's memory.
var ErrNoFigures = errors.New("it serves no Go memory figures; import net/http/pprof or expvar, or give the URL of its Prometheus metrics")

// A Server reads what a Go program tells of itself over HTTP. It follows no redirect and uses no proxy.
// Profile may be called while Read runs.
type Server struct {
	program *endpoint.Program

	page   *page // that answered last
	asking ration
	last   Reading
}

// OpenServer checks a URL, or a host and port. It makes no request.
func OpenServer(address string) (*Server, error) {
	program, err := endpoint.OpenProgram(address, endpoint.Direct(nil))
	if err != nil {
		return nil, err
	}
	return &Server{program: program, asking: ration{ratio: 50}}, nil
}

// String returns the scheme and host, without what may be secret.
func (s *Server) String() string { return s.program.Name("") }

// Host returns the host and port.
func (s *Server) Host() string { return s.program.Host() }

// Read takes a sample from the cheapest page that has one. It forces no collection. Where only a heap profile has the
// figures, it repeats the last reading until asking again would take at most 2% of the time.
func (s *Server) Read(ctx context.Context) (Reading, error) {
	if s.page != nil {
		if s.page.dear && !s.asking.allows() {
			return s.last, nil
		}
		reading, err := s.read(ctx, *s.page)
		if err != nil {
			s.page = nil // what answers next may be another program
		}
		return reading, err
	}
	problem := ErrNoFigures
	for _, page := range s.pages() {
		reading, err := s.read(ctx, page)
		status, answered := errors.AsType[endpoint.Status](err)
		switch {
		case err == nil:
			s.page = &page
			return reading, nil
		case answered && status != http.StatusNotFound:
			problem = err
		case !answered && err != ErrNoFigures && err != errTooLarge:
			return Reading{}, err
		}
	}
	return Reading{}, problem
}

// Refresh has the next Read ask the program, whatever that costs.
func (s *Server) Refresh() { s.asking.next = time.Time{} }

func (s *Server) read(ctx context.Context, page page) (Reading, error) {
	began := time.Now()
	body, err := s.get(ctx, page.Page, page.only...)
	if err != nil {
		return Reading{}, err
	}
	s.asking.next = time.Now().Add(min(s.asking.ratio*time.Since(began), 5*time.Second))
	reading, ok := page.parse(body)
	if !ok {
		return Reading{}, ErrNoFigures
	}
	if reading.Sample.Goroutines == 0 {
		index, _ := s.get(ctx, endpoint.Page{Path: s.program.Profiles + "/"}) // without it, the count stays unknown
		reading.Sample.Goroutines = countGoroutines(index)
	}
	s.last = reading
	return reading, nil
}

// Profile returns a pprof file of the kind [recording.HeapFile] or [recording.GoroutineFile]. A heap profile is as old as
// the last collection, so collect forces one first.
func (s *Server) Profile(ctx context.Context, kind string, collect bool) ([]byte, error) {
	profile := endpoint.Page{Path: s.program.Profiles + "/" + kind}
	if collect && kind == recording.HeapFile {
		profile.Query = "gc=1"
	}
	body, err := s.get(ctx, profile)
	if err == nil && !strings.HasPrefix(string(body[:min(len(body), 2)]), "\x1f\x8b") {
		return nil, errors.New("the answer is not a pprof file")
	}
	return body, err
}

// Close drops the connection.
func (s *Server) Close() { s.program.Close() }

const errTooLarge = endpoint.TooLarge(maxPage)

// get returns a page, or only its lines that start in one of the given ways.
func (s *Server) get(ctx context.Context, page endpoint.Page, only ...string) (text []byte, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, requestTimeout, fmt.Errorf("no answer in %v", requestTimeout))
	defer cancel()

	most := int64(maxPage)
	if len(only) > 0 {
		most = math.MaxInt64 // the bound is on what is kept
	}
	err = s.program.Get(ctx, page, most, func(body io.Reader) (err error) {
		if len(only) > 0 {
			text, err = linesOf(body, only)
		} else {
			text, err = io.ReadAll(body)
		}
		return err
	})
	return text, err
}

func linesOf(body io.Reader, starts []string) (kept []byte, _ error) {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, 1<<20)
	for lines.Scan() {
		if slices.ContainsFunc(starts, func(start string) bool { return bytes.HasPrefix(lines.Bytes(), []byte(start)) }) {
			if kept = append(append(kept, lines.Bytes()...), '\n'); len(kept) > maxPage {
				return nil, errTooLarge
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return nil, ErrNoFigures // it is some other page, such as a site's for every path
	}
	return kept, lines.Err()
}

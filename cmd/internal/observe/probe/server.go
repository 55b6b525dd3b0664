package probe

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	pprof "github.com/google/pprof/profile"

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

	page     *page // that answered last
	requests dutyCycle
	last     Reading

	pid     int   // of its process: 0 before the search, and -1 if it is not on this machine
	garbage int64 // that reading the heap profile has made since the program's last GC

	cheapOnly bool // the heap profile is not to be read for its figures
}

// OpenServer checks a URL, or a host and port. It makes no request. config may be nil.
func OpenServer(address string, config *tls.Config) (*Server, error) {
	program, err := endpoint.OpenProgram(address, endpoint.Direct(config))
	if err != nil {
		return nil, err
	}
	s := &Server{program: program, requests: dutyCycle{ratio: 50}}
	program.Memory = s.kernelMemory
	return s, nil
}

// String returns the scheme and host, without what may be secret.
func (s *Server) String() string { return s.program.Name("") }

// Host returns the host and port.
func (s *Server) Host() string { return s.program.Host() }

// Read takes a sample from the cheapest page that has one. Where only a heap profile has the figures, it repeats the
// last reading until asking again would take at most 2% of the time. It forces a GC only if its own garbage could
// otherwise take the program to its limit.
func (s *Server) Read(ctx context.Context) (Reading, error) {
	if s.page != nil {
		if s.page.expensive && !s.requests.allows() {
			return s.last, nil
		}
		reading, err := s.read(ctx, *s.page)
		if err != nil {
			s.page, s.pid = nil, 0 // what answers next may be another program
		}
		return reading, err
	}
	problem := ErrNoFigures
	for _, page := range s.pages() {
		if page.expensive && s.cheapOnly {
			continue
		}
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
func (s *Server) Refresh() { s.requests.next = time.Time{} }

func (s *Server) read(ctx context.Context, page page) (Reading, error) {
	if page.expensive && s.garbage > s.last.Sample.CaptureBudget() {
		now, last := s.kernelMemory(ctx), s.last.Sample
		if s.garbage = 0; !now.HasRoom(last.Goal - last.Heap) {
			page.Query += "&gc=1"
		}
	}
	began := time.Now()
	body, err := s.get(ctx, page.Page, page.only...)
	if err != nil {
		return Reading{}, err
	}
	s.requests.next = time.Now().Add(min(s.requests.ratio*time.Since(began), 5*time.Second))
	reading, ok := page.parse(body)
	if !ok {
		return Reading{}, ErrNoFigures
	}
	if reading.Sample.Goroutines == 0 {
		counts := s.program.Counts(ctx)
		reading.Sample.Goroutines = counts.Goroutines
		s.garbage += recording.HeapTextCost(counts.HeapRecords)
	}
	if reading.Sample.Cycles != s.last.Sample.Cycles {
		s.garbage = 0
	}
	s.last = reading
	return reading, nil
}

// Profile returns a pprof file of the kind [recording.HeapFile] or [recording.GoroutineFile]. A heap profile is as old as
// the last GC, so it forces one first. now is the program's memory, of which the profile may take only a small part.
func (s *Server) Profile(ctx context.Context, kind string, now recording.Sample) ([]byte, error) {
	profile := endpoint.Page{Path: s.program.Profiles + "/" + kind}
	if kind == recording.HeapFile {
		profile.Query = "gc=1"
	}
	program := *s.program
	program.Unattended, program.Memory = true, func(context.Context) recording.Sample { return now }
	if now.Limit == 0 {
		program.Memory = MemoryOf(s.program, 0, 0)
	}
	body, err := (&Server{program: &program}).get(ctx, profile)
	if err == nil && !strings.HasPrefix(string(body[:min(len(body), 2)]), "\x1f\x8b") {
		return nil, errors.New("the answer is not a pprof file")
	}
	if err == nil && kind == recording.GoroutineFile {
		return withoutLabels(body)
	}
	return body, err
}

// withoutLabels drops the labels of goroutines, which may hold users' data.
func withoutLabels(packed []byte) ([]byte, error) {
	z, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	plain, err := io.ReadAll(io.LimitReader(z, maxPage))
	if err != nil {
		return nil, err
	}
	p, err := pprof.ParseUncompressed(plain)
	if err != nil {
		return nil, err
	}
	for _, sample := range p.Sample {
		sample.Label = nil
	}
	var out bytes.Buffer
	err = p.Write(&out)
	return out.Bytes(), err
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

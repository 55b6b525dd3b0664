package probe

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/headroom/headroom/internal/endpoint"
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
	base                  url.URL // with the user's credentials and query, so it is never printed
	root, profiles, other string  // paths
	client                *http.Client

	page   *page // that answered last
	asking ration
	last   Reading
}

// OpenServer checks a URL, or a host and port. It makes no request.
func OpenServer(address string) (*Server, error) {
	base, err := endpoint.ParseBase(address)
	if err != nil {
		return nil, err
	}
	s := &Server{base: *base, asking: ration{ratio: 50}, client: &http.Client{
		Transport:     &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 3},
		CheckRedirect: endpoint.NoRedirect,
	}}
	s.root, s.profiles, s.other = endpoint.Layout(base.Path)
	return s, nil
}

// String returns the scheme and host, without what may be secret.
func (s *Server) String() string { return s.base.Scheme + "://" + s.base.Host }

// Host returns the host and port.
func (s *Server) Host() string { return s.base.Host }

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
	body, err := s.get(ctx, page.path, page.query, page.only...)
	if err != nil {
		return Reading{}, err
	}
	s.asking.next = time.Now().Add(min(s.asking.ratio*time.Since(began), 5*time.Second))
	reading, ok := page.parse(body)
	if !ok {
		return Reading{}, ErrNoFigures
	}
	if reading.Sample.Goroutines == 0 {
		index, _ := s.get(ctx, s.profiles+"/", "") // without it, the count stays unknown
		reading.Sample.Goroutines = countGoroutines(index)
	}
	s.last = reading
	return reading, nil
}

// Profile returns a pprof file of the kind [recording.HeapFile] or [recording.GoroutineFile]. A heap profile is as old as
// the last collection, so collect forces one first.
func (s *Server) Profile(ctx context.Context, kind string, collect bool) ([]byte, error) {
	query := ""
	if collect && kind == recording.HeapFile {
		query = "gc=1"
	}
	body, err := s.get(ctx, s.profiles+"/"+kind, query)
	if err == nil && !strings.HasPrefix(string(body[:min(len(body), 2)]), "\x1f\x8b") {
		return nil, errors.New("the answer is not a pprof file")
	}
	return body, err
}

// Close drops the connection.
func (s *Server) Close() { s.client.CloseIdleConnections() }

var errTooLarge = fmt.Errorf("the answer has more than %d MiB", maxPage>>20)

// get returns a page, or only its lines that start in one of the given ways.
func (s *Server) get(ctx context.Context, path, query string, only ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, requestTimeout, fmt.Errorf("no answer in %v", requestTimeout))
	defer cancel()

	response, err := s.client.Do(endpoint.PageRequest(ctx, s.base, path, query))
	if err != nil {
		return nil, endpoint.Cause(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, endpoint.Status(response.StatusCode)
	}
	if len(only) > 0 {
		return linesOf(response.Body, only)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxPage+1))
	if len(body) > maxPage {
		return nil, errTooLarge
	}
	return body, err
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

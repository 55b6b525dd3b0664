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

	"github.com/headroom/headroom/internal/load/endpoint"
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
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	s.root, s.profiles, s.other = layout(base.Path)
	return s, nil
}

// layout tells from a URL's path where the server's root and its profiles are, and any other page that it names.
func layout(path string) (root, profiles, other string) {
	for _, mark := range []string{"/debug/pprof", "/pprof"} {
		if root, _, ok := strings.Cut(path+"/", mark+"/"); ok {
			return root, root + mark, ""
		}
	}
	if root = strings.TrimSuffix(path, "/"); root != "" {
		other = path
	}
	root = strings.TrimSuffix(strings.TrimSuffix(root, "/metrics"), "/debug/vars")
	return root, root + "/debug/pprof", other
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
		status, answered := errors.AsType[Status](err)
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

// A Status is an answer other than 200. It leaves out the server's own words, which may echo a credential.
type Status int

func (s Status) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the server answered %d %s", int(s), http.StatusText(int(s))))
}

var errTooLarge = fmt.Errorf("the answer has more than %d MiB", maxPage>>20)

// get returns a page, or only its lines that start in one of the given ways.
func (s *Server) get(ctx context.Context, path, query string, only ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, requestTimeout, fmt.Errorf("no answer in %v", requestTimeout))
	defer cancel()

	// The user's query may hold a token, but must not choose the form of a profile.
	theirs := s.base.Query()
	for _, name := range []string{"debug", "gc", "seconds"} {
		theirs.Del(name)
	}
	target := s.base
	target.Path, target.RawPath, target.RawQuery = path, "", strings.Trim(query+"&"+theirs.Encode(), "&")
	request := &http.Request{Method: http.MethodGet, URL: &target, Header: http.Header{}}
	response, err := s.client.Do(request.WithContext(ctx))
	if err != nil {
		return nil, endpoint.Cause(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, Status(response.StatusCode)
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

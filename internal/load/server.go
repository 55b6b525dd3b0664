package load

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/headroom/headroom/internal/endpoint"
	"github.com/headroom/headroom/internal/evidence"
)

const (
	sampleTimeout = 10 * time.Second
	maxPage       = 32 << 20
)

// A Server says where the memory of the server under load can be read. Either field will do; both give the most.
type Server struct {
	URL string // of its net/http/pprof, Prometheus metrics or expvar, or of the root under which they are
	PID int    // on this machine, which must run Linux; it tells the resident size only
}

func (s Server) check() error {
	if s.PID < 0 {
		return fmt.Errorf("%d is not a process ID", s.PID)
	}
	if s.URL != "" {
		if _, err := endpoint.ParseBase(s.URL); err != nil {
			return fmt.Errorf("the server's URL: %w", err)
		}
	}
	return nil
}

// A reading is the server's memory at one moment.
type reading struct {
	resident, highWater, goMemory, heap, allocated, cycles evidence.Figure
	started                                                time.Time
}

func readProcess(pid int) (reading, error) {
	if runtime.GOOS != "linux" {
		return reading{}, errors.New("only Linux tells of a process; give the server's pprof or metrics URL")
	}
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if errors.Is(err, os.ErrPermission) {
		return reading{}, err
	}
	for _, process := range evidence.ReadText("status", string(text)).Processes {
		if process.Resident.Known {
			return reading{resident: process.Resident, highWater: process.Peak}, nil
		}
	}
	return reading{}, errors.New("it is not running")
}

// A debugServer serves a Go program's figures and profiles.
type debugServer struct {
	base   *url.URL
	client *http.Client
}

func newDebugServer(address string, config *tls.Config) (*debugServer, error) {
	base, err := endpoint.ParseBase(address)
	if err != nil {
		return nil, err
	}
	// Compression would cost the server a megabyte now and then, which would pass for the requests'.
	transport := &http.Transport{TLSClientConfig: config.Clone(), DisableCompression: true}
	return &debugServer{base, &http.Client{Transport: transport, CheckRedirect: endpoint.NoRedirect}}, nil
}

// findFigures returns the first page that has the runtime's figures. The heap profile costs the server most, so it is last.
func (d *debugServer) findFigures(ctx context.Context) (page string, _ error) {
	root, profiles, named := endpoint.Layout(d.base.Path)
	var tried []string
	seen := map[string]bool{"": true}
	for _, page := range []string{strings.TrimSuffix(named, "/"), root + "/metrics", root + "/debug/vars", profiles + "/heap?debug=1"} {
		if seen[page] {
			continue
		}
		seen[page] = true
		_, err := d.read(ctx, page)
		if err == nil {
			return page, nil
		}
		if !is[pageError](err) {
			return "", err
		}
		tried = append(tried, page+": "+err.Error())
	}
	return "", fmt.Errorf("found no figures of Go's (%s); serve net/http/pprof, expvar or Prometheus metrics there, or give --pid", strings.Join(tried, "; "))
}

// A pageError is an answer that is of no use, from a server that does answer.
type pageError struct{ error }

func (d *debugServer) read(ctx context.Context, page string) (reading, error) {
	ctx, cancel := context.WithTimeout(ctx, sampleTimeout)
	defer cancel()
	var text strings.Builder
	if err := d.get(ctx, page, &text, maxPage); err != nil {
		return reading{}, err
	}
	figures := text.String()
	if _, tail, isProfile := strings.Cut(figures, "\n# runtime.MemStats\n"); isProfile {
		figures = "# runtime.MemStats\n" + tail
	}
	var found []reading
	for _, stats := range evidence.ReadText(page, figures).Runtime {
		r := reading{
			resident: stats.Resident, highWater: stats.PeakResident, heap: stats.HeapAlloc,
			allocated: stats.TotalAlloc, cycles: stats.Cycles, started: stats.Started,
		}
		if stats.Sys.Known && stats.HeapReleased.Known {
			r.goMemory = evidence.Figure{Value: stats.Sys.Value - stats.HeapReleased.Value, Known: true}
		}
		if r.allocated.Known {
			found = append(found, r)
		}
	}
	if len(found) != 1 {
		return reading{}, pageError{fmt.Errorf("it has the figures of %d Go programs", len(found))}
	}
	return found[0], nil
}

// get copies a page, which may have a query, to w.
func (d *debugServer) get(ctx context.Context, page string, w io.Writer, most int64) error {
	path, query, _ := strings.Cut(page, "?")
	response, err := d.client.Do(endpoint.PageRequest(ctx, *d.base, path, query))
	if err != nil {
		return endpoint.Cause(err)
	}
	defer response.Body.Close()
	if code := response.StatusCode; code != http.StatusOK {
		return pageError{fmt.Errorf("%d %s", code, http.StatusText(code))}
	}
	n, err := io.Copy(w, io.LimitReader(response.Body, most+1))
	if n > most {
		return pageError{fmt.Errorf("it has more than %d MiB", most>>20)}
	}
	return err
}

func (d *debugServer) name(page string) string {
	path, _, _ := strings.Cut(page, "?")
	return endpoint.Name(&url.URL{Scheme: d.base.Scheme, Host: d.base.Host, Path: path})
}

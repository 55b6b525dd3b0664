package load

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/formats"
	"github.com/headroom/headroom/cmd/internal/observe/endpoint"
	"github.com/headroom/headroom/internal/kernel"
)

const (
	sampleTimeout = 10 * time.Second
	maxPage       = 32 << 20
)

// A Server says where the memory of the server under load can be read. Either field will do; both give the most.
type Server struct {
	URL string // of its net/http/pprof, Prometheus metrics or expvar, or of the root under which they are
	PID int    // on this machine, which must run Linux; it tells the resident size only

	Limit int64 // the user's word on its memory limit, or 0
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
	status, err := kernel.System.Proc(pid).Status()
	if errors.Is(err, os.ErrPermission) {
		return reading{}, err
	} else if err != nil {
		return reading{}, errors.New("it is not running")
	}
	return reading{resident: evidence.Figure{Value: status.Resident, Known: true}, highWater: evidence.Figure{Value: status.Peak, Known: true}}, nil
}

// findFigures returns the first page that has the runtime's figures. The heap profile costs the server most, so it is last.
func findFigures(ctx context.Context, program *endpoint.Program) (endpoint.Page, error) {
	var tried []string
	for _, page := range append(program.Figures(), program.MemStats()) {
		_, err := readPage(ctx, program, page)
		if !is[endpoint.Status](err) && !is[endpoint.TooLarge](err) && !is[programCount](err) {
			return page, err
		}
		tried = append(tried, page.Path+": "+err.Error())
	}
	return endpoint.Page{}, fmt.Errorf("found no figures of Go's (%s); serve net/http/pprof, expvar or Prometheus metrics there, or give --pid", strings.Join(tried, "; "))
}

// A programCount is the error of a page that does not tell of exactly one program.
type programCount int

func (n programCount) Error() string {
	return fmt.Sprintf("it has the figures of %d Go programs", int(n))
}

func readPage(ctx context.Context, program *endpoint.Program, page endpoint.Page) (reading, error) {
	ctx, cancel := context.WithTimeout(ctx, sampleTimeout)
	defer cancel()
	var text strings.Builder
	if err := program.Get(ctx, page, maxPage, copyTo(&text)); err != nil {
		return reading{}, err
	}
	figures := text.String()
	if _, tail, isProfile := strings.Cut(figures, "\n# runtime.MemStats\n"); isProfile {
		figures = "# runtime.MemStats\n" + tail
	}
	var found []reading
	for _, stats := range formats.ReadText(page.Path, figures).Runtime {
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
		return reading{}, programCount(len(found))
	}
	return found[0], nil
}

func copyTo(w io.Writer) func(io.Reader) error {
	return func(body io.Reader) error {
		_, err := io.Copy(w, body)
		return err
	}
}

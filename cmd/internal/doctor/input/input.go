// Package input fetches evidence from files, folders, archives, URLs and running processes, within fixed bounds.
package input

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/observe/endpoint"
	"github.com/headroom/headroom/internal/recording"
)

// The bounds on input. What lies past one is named in its Source and skipped.
const (
	MaxEntries  = 10_000    // files in one folder tree or bundle
	MaxUnpacked = 2 << 30   // bytes that one file may decompress to
	MaxRatio    = 500       // times its own size that a file may decompress to, once past 16 MiB
	MaxNesting  = 4         // layers of gzip, tar and zip
	MaxHeldZip  = 32 << 20  // bytes in a zip that comes from a pipe or a bundle, and so must be held in memory
	MaxResponse = 128 << 20 // bytes in one HTTP response
)

// Options adjust Read. The zero Options is ready to use.
type Options struct {
	Limit int64     // the memory limit that the user gives, or 0
	PID   int       // a running process to read too, or 0
	Stdin io.Reader // what "-" stands for; os.Stdin if nil

	Interval time.Duration     // between the two samples of a URL or a process; DefaultInterval if 0
	Timeout  time.Duration     // for each request; DefaultTimeout if 0
	TLS      *tls.Config       // for a URL; the system's roots if nil
	Progress func(note string) // is told of a wait before it begins

	// Memory gives the [endpoint.Program.Memory] of a URL. Without it, no large goroutine profile is asked for.
	Memory func(program *endpoint.Program, pid int, limit int64) func(context.Context) recording.Sample

	root string // stands for "/" where a process is read
}

// Read gathers the facts from files, folders, bundles, net/http/pprof URLs and "-", the standard input.
// What cannot be read is named in Facts.Sources and skipped, so the only error is that of ctx.
func Read(ctx context.Context, args []string, opts Options) (*evidence.Facts, error) {
	in := &reader{ctx: ctx, opts: opts, facts: new(evidence.Facts)}
	if opts.Limit > 0 {
		in.facts.Limits = []evidence.Limit{{Bytes: opts.Limit, Kind: evidence.GivenLimit, At: evidence.Origin{Source: "--limit"}}}
	}
	// The process is sampled on either side of the rest, so that it and a URL share one wait.
	resample := func() {}
	if opts.PID != 0 {
		resample = in.process(opts.PID)
	}
	for _, arg := range orderSeries(args) {
		in.argument(arg)
	}
	resample()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	in.facts.Reconcile()
	return in.facts, nil
}

// A reader is one call of Read.
type reader struct {
	ctx   context.Context
	opts  Options
	facts *evidence.Facts

	entries int        // met so far under the current argument
	budget  sizeBudget // of the current file
	taken   time.Time  // when the current source was sampled, if it is live
}

var errEntries = fmt.Errorf("it has more than %d entries", MaxEntries)

func (in *reader) argument(arg string) {
	in.entries = 0
	if arg == "-" {
		stdin := in.opts.Stdin
		if stdin == nil {
			stdin = os.Stdin
		}
		in.stream("stdin", stdin)
		return
	}
	info, err := os.Stat(arg)
	switch {
	case err != nil && liveAddress.MatchString(arg):
		in.live(arg)
	case err != nil:
		in.skip(arg, err)
	case info.IsDir():
		if err := in.folder(arg); err != nil {
			in.skip(arg, err)
		}
	default:
		in.file(arg)
	}
}

// folder reads a tree. It follows links to files, as Kubernetes' logs are, but not to folders, which may loop.
func (in *reader) folder(dir string) error {
	entries, err := os.ReadDir(dir)
	if err == nil && len(entries) == 0 {
		err = errors.New("it is empty")
	}
	if err != nil {
		in.skip(dir, err)
	}
	if in.entries += len(entries); in.entries > MaxEntries {
		return errEntries
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return evidence.CompareNames(a.Name(), b.Name()) })
	for _, entry := range in.recordingEntries(dir, entries) {
		if err := in.ctx.Err(); err != nil {
			return err
		}
		if isJunk(entry.Name()) {
			continue
		}
		name := filepath.Join(dir, entry.Name())
		if entry.IsDir() {
			if err := in.folder(name); err != nil {
				return err
			}
			continue
		}
		switch info, err := os.Stat(name); {
		case err != nil:
			in.skip(name, err)
		case !info.Mode().IsRegular():
			in.skip(name, errors.New("it is not a regular file"))
		default:
			in.file(name)
		}
	}
	return nil
}

// isJunk reports whether a slash-separated path is something that Git or macOS leaves about.
func isJunk(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if part == ".git" || part == ".DS_Store" || part == "__MACOSX" || strings.HasPrefix(part, "._") {
			return true
		}
	}
	return false
}

func (in *reader) file(name string) {
	f, err := os.Open(name)
	if err != nil {
		in.skip(name, err)
		return
	}
	defer f.Close()
	in.stream(filepath.ToSlash(name), f)
}

// wait announces a second sample of name, and reports whether the time passed before the context ended.
func (in *reader) wait(name string, d time.Duration) bool {
	if d > 0 && in.opts.Progress != nil {
		in.opts.Progress(fmt.Sprintf("Sampling %s again in %v, to see what grows", name, d))
	}
	select {
	case <-in.ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

func (in *reader) skip(name string, err error) {
	in.facts.Sources = append(in.facts.Sources, evidence.Source{Name: filepath.ToSlash(name), Problem: evidence.Problem(err)})
}

// orderSeries sorts each run of arguments that are of one series, since a shell puts heap10 before heap2.
// Other arguments stay as the user gave them.
func orderSeries(args []string) []string {
	args = slices.Clone(args)
	for start := 0; start < len(args); {
		end, series := start+1, evidence.SeriesName(args[start])
		for end < len(args) && evidence.SeriesName(args[end]) == series {
			end++
		}
		slices.SortFunc(args[start:end], evidence.CompareNames)
		start = end
	}
	return slices.Compact(args)
}

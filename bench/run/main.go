// Run measures headroom run on programs that know nothing of it. README.md has the method.
package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/headroom/headroom/bench/internal/cli"
	"github.com/headroom/headroom/internal/testenv"
	"github.com/headroom/headroom/internal/testenv/harness"
)

const mib = 1 << 20

// The peers.
const (
	goDefault = "default"
	fixed90   = "fixed 90%"
	imported  = "the import"
	run       = "run"
	runFixed  = "run --fixed"
	runBatch  = "run --batch"
)

// libraries is the one program that can be rebuilt with the import.
const libraries = "/opt/libraries"

// under returns the command as a peer runs it.
func under(peer string, limit int64, command string) string {
	switch peer {
	case goDefault:
		return command
	case fixed90:
		return fmt.Sprintf("env GOMEMLIMIT=%d %s", limit*9/10, command)
	case imported:
		return strings.Replace(command, libraries, libraries+"-auto", 1)
	}
	return "/opt/headroom " + peer + " -- " + command
}

// peers returns those that can run a workload.
func (w workload) peers() []string {
	if strings.HasPrefix(w.command, libraries) {
		return []string{goDefault, fixed90, imported, run}
	}
	return []string{goDefault, fixed90, run}
}

func newSeries(workload, peer string, limit int64, runs int, columns ...harness.Column) harness.Series {
	return harness.Series{Workload: workload, Peer: peer, Limit: limit, Ours: peer != goDefault && peer != fixed90, Runs: runs, Columns: columns}
}

type bench struct {
	*harness.Results
	parts, rescues, programs, servers, sizes []string
	runs, rescueRuns                         int
	debian                                   string
	serve, soak                              time.Duration
	mounts                                   map[string]string
}

func main() { harness.Main(benchmark) }

func benchmark(f *harness.Flags) harness.Measure {
	b := &bench{parts: []string{"rescues", "programs", "servers", "wrapper"}, sizes: []string{"tight", "roomy"}}
	parts := []struct {
		name    string
		measure func(context.Context) error
	}{{"rescues", b.measureRescues}, {"programs", b.measurePrograms}, {"servers", b.measureServers}, {"wrapper", b.measureWrapper}, {"soak", b.measureSoak}}
	f.Choose(&b.parts, "parts", append(b.parts, "soak"), "a `list`")
	f.Choose(&b.rescues, "rescues", namesOf(rescues), "a `list`")
	f.Choose(&b.programs, "programs", namesOf(programs), "a `list`")
	f.Choose(&b.servers, "servers", []string{servers[0].name, servers[1].name}, "a `list`")
	f.Choose(&b.sizes, "sizes", append(b.sizes, "smallest"), "a `list`: 1.5 times the live heap, 8 times, and a search for the least")
	f.Count(&b.runs, "runs", 5, 1, "runs of each peer")
	f.Count(&b.rescueRuns, "rescue-runs", targetRuns, 1, "runs of each rescue")
	f.StringVar(&b.debian, "debian", "", "a `DIR` with Debian's packages unpacked; by default they are downloaded")
	f.DurationVar(&b.serve, "serve", 30*time.Second, "how long a server is measured")
	f.DurationVar(&b.soak, "soak", time.Hour, "how long the soak lasts")
	return func(ctx context.Context, r *harness.Results) error {
		b.Results = r
		headroom, err := cli.Build()
		plain, plainErr := buildPlain("", false)
		without, withoutErr := buildLibraries("")
		with, withErr := buildLibraries("auto")
		if err = errors.Join(err, plainErr, withoutErr, withErr); err != nil {
			return err
		}
		b.mounts = map[string]string{"/opt/headroom": headroom, "/opt/plain": plain, libraries: without, libraries + "-auto": with}
		for _, part := range parts {
			if slices.Contains(b.parts, part.name) {
				if err := part.measure(ctx); err != nil {
					return fmt.Errorf("%s: %w", part.name, err)
				}
			}
		}
		return nil
	}
}

func buildPlain(tags string, cgo bool) (string, error) {
	return testenv.Program{Package: harness.Module + "/cmd/internal/run/steer/testdata/plain", Tags: tags, LDFlags: "-s -w", Cgo: cgo}.Build()
}

func buildLibraries(tags string) (string, error) {
	return testenv.Program{Package: harness.Module + "/bench/run/libraries", Tags: tags, LDFlags: "-s -w"}.Build()
}

// A workload is a line of a script.
type workload struct{ name, command string }

func namesOf(all []workload) (names []string) {
	for _, w := range all {
		names = append(names, w.name)
	}
	return names
}

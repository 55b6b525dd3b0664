package main

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/headroom/headroom/internal/load"
	"github.com/headroom/headroom/internal/load/endpoint"
	"github.com/headroom/headroom/internal/tune/trial"
)

// tuneLoadFlagNames are of tune's own load, which --drive replaces.
var tuneLoadFlagNames = []string{"url", "targets", "method", "header", "body", "body-size", "rate", "duration", "warmup", "timeout", "server"}

// tuneServerFlags say when a server is ready, and what load to send it.
type tuneServerFlags struct {
	url, targets, method, body string
	headers                    []string
	caFile, ready, drive       string
	readyTimeout               time.Duration
	load                       load.Options
}

func (f *tuneServerFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.url, "url", "", "the command is a server: send load to this `URL`")
	flags.StringVar(&f.targets, "targets", "", "or to the targets in this `FILE`, in either of vegeta's formats")
	flags.StringVar(&f.drive, "drive", "", "or run this shell `COMMAND` as the load; needs --ready")
	flags.StringVar(&f.ready, "ready", "", "a `URL` that answers, or a HOST:PORT that listens, once it is ready (default the first target's port)")
	flags.DurationVar(&f.readyTimeout, "ready-timeout", 30*time.Second, "the most `TIME` to wait for that")
	flags.Duration("max-p99", 0, "hold p99 latency to this `TIME`, in place of --max-slowdown")
	flags.Float64Var(&f.load.Rate, "rate", 100, "`N` requests a second")
	flags.DurationVar(&f.load.Duration, "duration", 5*time.Second, "the `TIME` of load in each run")
	flags.DurationVar(&f.load.Warmup, "warmup", time.Second, "the `TIME` of load before that, whose latency does not count")
	flags.DurationVar(&f.load.Timeout, "timeout", 0, "the most `TIME` for a request (default 30s, and more for a large body)")
	flags.StringVarP(&f.method, "method", "X", "", "the `METHOD` for --url (default GET, or POST with a body)")
	flags.StringArrayVarP(&f.headers, "header", "H", nil, "a `HEADER` to send, like \"Name: value\"; may be repeated")
	flags.StringVar(&f.body, "body", "", "send this `FILE` as each request's body")
	flags.String("body-size", "", "send random bodies of this `SIZE`")
	flags.StringVar(&f.caFile, "ca-file", "", "trust the certificates in this PEM `FILE`")
	flags.StringVar(&f.load.Server.URL, "server", "", "the server's pprof or metrics `URL`, which tells the bytes allocated a request")
}

// open returns nil for a command that is no server.
func (f *tuneServerFlags) open(cmd *cobra.Command) (*trial.Server, error) {
	if err := f.check(cmd); err != nil || f.url+f.targets+f.drive == "" {
		return nil, err
	}
	var err error
	if f.load.TLS, err = endpoint.Trust(f.caFile); err != nil {
		return nil, usageErrorf("--ca-file: %w", err)
	}
	server := &trial.Server{ReadyTimeout: f.readyTimeout, Drive: trial.Shell(f.drive)}
	if f.drive == "" {
		if f.load.Targets, err = f.readTargets(cmd); err != nil {
			return nil, err
		}
		if err := f.load.Check(); err != nil {
			return nil, usageError{err}
		}
		server.Drive, server.Ready = trial.Load(f.load), trial.ListensAt(f.load.Targets[0].URL)
	}
	if cmd.Flags().Changed("ready") {
		if server.Ready, err = trial.ParseProbe(strings.TrimSpace(f.ready)); err != nil {
			return nil, usageErrorf("--ready: %w", err)
		}
	}
	server.Ready.TLS = f.load.TLS
	return server, nil
}

func (f *tuneServerFlags) check(cmd *cobra.Command) error {
	given := func(names ...string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !cmd.Flags().Changed(name) })
	}
	loads, ofLoad := given("url", "targets", "drive"), given(tuneLoadFlagNames...)
	ofServer := append(given("ready", "ready-timeout", "max-p99", "ca-file", "max-alloc-per-request"), ofLoad...)
	switch {
	case len(loads) == 0 && len(ofServer) > 0:
		return usageErrorf("--%s is for a server; give its load with --url, --targets or --drive", ofServer[0])
	case len(loads) == 0:
	case len(loads) > 1:
		return usageErrorf("--%s and --%s both give the load; use one of them", loads[0], loads[1])
	case strings.TrimSpace(f.url+f.targets+f.drive) == "":
		return usageErrorf("--%s is empty", loads[0])
	case f.drive != "" && len(ofLoad) > 0:
		return usageErrorf("--%s is for tune's own load, which --drive replaces; leave it out", ofLoad[0])
	case f.drive != "" && f.ready == "":
		return usageErrorf("--drive needs to know when to begin; add --ready, like --ready localhost:8080")
	case f.readyTimeout <= 0:
		return usageErrorf("--ready-timeout: give a time above zero, like 30s")
	case len(given("body", "body-size")) > 1:
		return usageErrorf("--body and --body-size both give the body; use one of them")
	case f.targets != "" && f.method != "":
		return usageErrorf("--method is for --url; each of the targets has its own")
	case f.drive == "" && f.load.Server.URL == "" && len(given("max-alloc-per-request")) > 0:
		return usageErrorf("--max-alloc-per-request needs the server's pprof or metrics URL; give it with --server")
	}
	return nil
}

func (f *tuneServerFlags) readTargets(cmd *cobra.Command) ([]load.Target, error) {
	defaults := load.Defaults{Folder: filepath.Dir(f.targets)}
	size, err := positiveSizeFlag(cmd, "body-size")
	if err != nil {
		return nil, err
	}
	if size > 0 {
		defaults.Body = load.RandomBody(size)
	} else if f.body != "" {
		if defaults.Body, err = load.FileBody(f.body); err != nil {
			return nil, usageErrorf("--body: %w", err)
		}
	}
	if defaults.Header, err = endpoint.ParseHeaders(f.headers); err != nil {
		return nil, usageErrorf("--header: %w", err)
	}
	if f.url != "" {
		target, err := load.NewTarget(f.method, f.url, defaults.Header, defaults.Body)
		if err != nil {
			return nil, usageErrorf("--url: %w", err)
		}
		return []load.Target{target}, nil
	}
	file, openErr := os.Open(f.targets)
	var targets []load.Target
	if openErr == nil {
		defer file.Close()
		targets, err = load.ReadTargets(file, defaults)
	}
	if err := cmp.Or(openErr, err); err != nil {
		return nil, usageErrorf("--targets: %w", err)
	}
	return targets, nil
}

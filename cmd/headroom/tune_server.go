package main

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/headroom/headroom/cmd/internal/observe/endpoint"
	"github.com/headroom/headroom/cmd/internal/sizing/load"
	"github.com/headroom/headroom/cmd/internal/sizing/tune/trial"
)

// tuneLoadFlagNames are of tune's own load, which --drive replaces.
var tuneLoadFlagNames = []string{"url", "targets", "method", "header", "body", "upload", "form-field", "rate", "duration", "warmup", "timeout", "server"}

// tuneServerFlags say when a server is ready, and what load to send it.
type tuneServerFlags struct {
	urls                       []string
	request                    requestFlags
	rate, caFile, ready, drive string
	readyTimeout               time.Duration
	load                       load.Options
}

func (f *tuneServerFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.urls, "url", nil, "the command is a server: send load to this `URL`; may be repeated")
	f.request.add(cmd)
	flags.StringVar(&f.drive, "drive", "", "run this shell `COMMAND` as the load, in place of --url or --targets; needs --ready")
	flags.StringVar(&f.ready, "ready", "", "a `URL` that answers, or a HOST:PORT that listens, once it is ready (default the first target's port)")
	flags.DurationVar(&f.readyTimeout, "ready-timeout", 30*time.Second, "the most `TIME` to wait for that")
	flags.Duration("max-p99", 0, "hold p99 latency to this `TIME`, in place of --max-slowdown")
	flags.StringVar(&f.rate, "rate", "100", "the `RATE` of requests: 100 is a second; or as in 300/m")
	flags.DurationVar(&f.load.Duration, "duration", 5*time.Second, "the `TIME` of load in each run")
	flags.DurationVar(&f.load.Warmup, "warmup", time.Second, "the `TIME` of load before that, whose latency does not count")
	flags.DurationVar(&f.load.Timeout, "timeout", 0, "the most `TIME` for a request (default 30s, and more for a large body)")
	flags.StringVar(&f.caFile, "ca-file", "", "trust the certificates in this PEM `FILE`")
	flags.StringVar(&f.load.Server.URL, "server", "", "the server's pprof or metrics `URL`, which tells the bytes allocated a request")
}

// open returns nil for a command that is no server.
func (f *tuneServerFlags) open(cmd *cobra.Command) (*trial.Server, error) {
	if err := f.check(cmd); err != nil || f.loadText() == "" {
		return nil, err
	}
	var err error
	if f.load.TLS, err = endpoint.Trust(f.caFile); err != nil {
		return nil, usageErrorf("--ca-file: %w", err)
	}
	server := &trial.Server{ReadyTimeout: f.readyTimeout, Drive: trial.Shell(f.drive), DriveIsCommand: f.drive != ""}
	if f.drive == "" {
		if err := f.completeLoad(cmd); err != nil {
			return nil, err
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
	case f.loadText() == "":
		return usageErrorf("--%s is empty", loads[0])
	case f.drive != "" && len(ofLoad) > 0:
		return usageErrorf("--%s is for tune's own load, which --drive replaces; leave it out", ofLoad[0])
	case f.drive != "" && f.ready == "":
		return usageErrorf("--drive needs to know when to begin; add --ready, like --ready localhost:8080")
	case f.readyTimeout <= 0:
		return usageErrorf("--ready-timeout: give a time above zero, like 30s")
	case f.drive == "" && f.load.Server.URL == "" && len(given("max-alloc-per-request")) > 0:
		return usageErrorf("--max-alloc-per-request needs the server's pprof or metrics URL; give it with --server")
	}
	return nil
}

// loadText is empty if no flag gives a load.
func (f *tuneServerFlags) loadText() string {
	return strings.TrimSpace(strings.Join(f.urls, "") + f.request.targets + f.drive)
}

func (f *tuneServerFlags) completeLoad(cmd *cobra.Command) (err error) {
	if f.load.Rate, err = load.ParseRate(f.rate); err != nil {
		return usageErrorf("--rate: %w", err)
	}
	// Checked here first, so that an error names the flag.
	for _, url := range f.urls {
		if _, err := endpoint.Parse(url); err != nil || checkAddress(url) != nil {
			return usageErrorf("--url: %w", cmp.Or(err, checkAddress(url)))
		}
	}
	if f.load.Targets, err = f.request.read(cmd, f.urls); err != nil {
		return err
	}
	if err := f.load.Check(); err != nil {
		return usageError{err}
	}
	return nil
}

// Command bench measures headroom-share against its targets, and prints each beside its figure as a Markdown table.
// It needs Linux, Docker, what internal/testenv/install.sh installs, e2fsprogs and Litestream.
//
// The exit status is 0 if every target is met, 1 if not, and 2 for a wrong call.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/headroom/headroom/share/internal/litestream"
)

type settings struct {
	only                     []string
	size, largeSize          int64
	runs, kills, slowClients int
	seed                     uint64
	beforeInMachine, json    bool
	litestream               string
}

func main() {
	s, err := parseFlags(os.Args[1:], os.Stderr)
	if errors.Is(err, flag.ErrHelp) {
		return
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err = run(ctx, s, os.Stdout, os.Stderr)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func parseFlags(args []string, stderr io.Writer) (s settings, err error) {
	var names []string
	for _, target := range targets {
		names = append(names, target.name)
	}
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Usage = func() {
		fmt.Fprint(stderr, "Measure headroom-share against its targets. For a quick look:\n\n"+
			"  go run ./share/internal/bench -scale 0.1 -runs 1 -kills 10\n\n")
		flags.PrintDefaults()
	}
	only := flags.String("only", strings.Join(names, ","), "the `targets` to run")
	scale := flags.Float64("scale", 1, "the size of the files, as a `share` of 618 MB and 6 GB")
	flags.IntVar(&s.runs, "runs", 3, "runs of memory, litestream and speed")
	flags.BoolVar(&s.json, "json", false, "print every run as JSON in place of the table, and exit with 0 though a target is missed")
	flags.IntVar(&s.kills, "kills", 100, "kills at random moments")
	flags.IntVar(&s.slowClients, "slow", 200, "slow clients at once")
	flags.Uint64Var(&s.seed, "seed", 1, "the seed of the kills' moments and sizes")
	flags.BoolVar(&s.beforeInMachine, "before-in-machine", false, `run the "before" form in QEMU too, which may take very long`)
	if err := flags.Parse(args); err != nil {
		return s, err
	}
	s.only, s.size, s.largeSize = strings.Split(*only, ","), int64(618e6**scale), int64(6e9**scale)
	for _, name := range s.only {
		if !slices.Contains(names, name) {
			return s, fmt.Errorf("no target is called %q: choose from %s", name, strings.Join(names, ", "))
		}
	}
	if flags.NArg() > 0 || s.size < 1e6 || min(s.runs, s.kills, s.slowClients) < 1 {
		return s, errors.New("it takes no arguments, -scale must be at least 0.002, and every count at least 1")
	}
	return s, nil
}

func run(ctx context.Context, s settings, stdout, stderr io.Writer) (err error) {
	if slices.Contains(s.only, "litestream") {
		if s.litestream, err = litestream.Find(); err != nil {
			return err
		}
	}
	b := &bench{settings: s, table: table{out: stdout}, progress: stderr}
	if s.json {
		b.table.out = io.Discard
	}
	if b.programs, err = buildPrograms(); err != nil {
		return err
	}
	for _, target := range targets {
		if slices.Contains(s.only, target.name) {
			fmt.Fprintln(stderr, target.name)
			if err := target.run(b, ctx); err != nil {
				return fmt.Errorf("%s: %w", target.name, err)
			}
		}
	}
	if s.json {
		return json.NewEncoder(stdout).Encode(b.table.record)
	}
	if b.table.missed > 0 {
		return fmt.Errorf("targets missed: %d", b.table.missed)
	}
	return nil
}

package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/headroom/headroom/bench/inflight/internal/stage"
	"github.com/headroom/headroom/bench/inflight/internal/work"
	"github.com/headroom/headroom/bench/internal/command"
	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/internal/bytesize"
)

type options struct {
	plan stage.Plan
	json bool
}

// mostSeconds bounds the record that is kept of every request.
const mostSeconds = 3600

// parseFlags writes to help only what -help asks for.
func parseFlags(args []string, help io.Writer) (options, error) {
	var opts options
	flags := flag.NewFlagSet("inflight", flag.ContinueOnError)
	flags.Usage = func() { writeHelp(flags) }
	workloads := flags.String("workloads", "", "the workloads to run, as a comma-separated `list` (default all)")
	peers := flags.String("peers", "", "the peers to run, as a `list` (default all that a workload has)")
	seconds := flags.Int("seconds", 0, "how long each timed load lasts (default each workload's own)")
	flags.IntVar(&opts.plan.Runs, "runs", 0, "runs for each peer (default 1 to 3, and 10 for a burst through Reserve)")
	flags.BoolVar(&opts.plan.Full, "full", false, "run every timed load for its full length under every peer, and the backup at twice the size")
	flags.BoolVar(&opts.json, "json", false, "print every run as JSON in place of the tables")

	switch err := command.Parse(flags, args, help); {
	case err != nil:
		return opts, err
	case opts.plan.Runs < 0:
		return opts, errors.New("-runs cannot be negative")
	case *seconds < 0 || *seconds > mostSeconds:
		return opts, fmt.Errorf("-seconds must be from 1 to %d", mostSeconds)
	}
	opts.plan.Length = time.Duration(*seconds) * time.Second
	for _, name := range command.List(*workloads) {
		w, err := work.Find(name)
		if err != nil {
			return opts, fmt.Errorf("%w; -help lists them", err)
		}
		opts.plan.Workloads = append(opts.plan.Workloads, w)
	}
	if *workloads == "" {
		opts.plan.Workloads = work.All()
	}
	for _, name := range command.List(*peers) {
		has := func(w work.Workload) bool { _, ok := w.Peer(peer.Peer(name)); return ok }
		if !slices.ContainsFunc(opts.plan.Workloads, has) {
			return opts, fmt.Errorf("no chosen workload has a peer called %q; -help lists them", name)
		}
		opts.plan.Peers = append(opts.plan.Peers, peer.Peer(name))
	}
	return opts, nil
}

func writeHelp(flags *flag.FlagSet) {
	out := flags.Output()
	fmt.Fprintln(out, "Usage: go run ./bench/inflight [flags]\n\nIt needs Docker on this machine.\n\nFlags:")
	flags.PrintDefaults()
	fmt.Fprintln(out, "\nWorkloads, and their peers:")
	for _, w := range work.All() {
		fmt.Fprintf(out, "  %-12s  %7s  %s\n%24s", w.Name, bytesize.Format(w.Limit), w.About, "")
		for _, p := range w.Peers {
			fmt.Fprint(out, " ", p.Name)
		}
		fmt.Fprintln(out)
	}
}

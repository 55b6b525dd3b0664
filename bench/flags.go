package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"

	"github.com/headroom/headroom/bench/internal/command"
	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/bench/internal/trial"
	"github.com/headroom/headroom/bench/internal/workload"
	"github.com/headroom/headroom/internal/bytesize"
)

type options struct {
	plan     trial.Plan
	smallest bool
	json     bool
}

// searchedByDefault leaves out, to save time, the do-no-harm set and the
// pointer heaps that differ from the first only in size.
const searchedByDefault = "import,sqlite,mmap,child,tmpfs,shrink,busy,pointers-70,types,bbolt"

// parseFlags writes to help only what -help asks for.
func parseFlags(args []string, help io.Writer) (options, error) {
	var opts options
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.Usage = func() { writeHelp(flags) }
	workloads := flags.String("workloads", "", "the workloads to run, as a comma-separated `list` (default all)")
	peers := flags.String("peers", "default,automemlimit,fixed,headroom", "the peers to run, as a `list`; fixed stands in for automemlimit in the unenforced workload")
	limit := flags.String("limit", "", "a `size` to replace each workload's limit; the work stays the same")
	flags.IntVar(&opts.plan.Runs, "runs", 0, "runs for each peer (default 5, fewer for slow workloads, and 10 where headroom must never be killed)")
	flags.BoolVar(&opts.plan.Full, "full", false, "run the vector import at its published size, 400,000 objects in 3 GiB")
	flags.BoolVar(&opts.smallest, "smallest", false, fmt.Sprintf("find each peer's smallest container that takes at most %v times the unlimited time", trial.Slowdown))
	flags.BoolVar(&opts.json, "json", false, "print every run as JSON in place of the tables")

	err := command.Parse(flags, args, help)
	switch {
	case err != nil:
		return opts, err
	case opts.plan.Runs < 0:
		return opts, errors.New("-runs cannot be negative")
	case opts.smallest && (*limit != "" || opts.plan.Runs > 0):
		return opts, errors.New("-smallest chooses its own limits and runs")
	case opts.smallest && *workloads == "":
		*workloads = searchedByDefault
	}
	if *limit != "" {
		if opts.plan.Limit, err = bytesize.Parse(*limit); err != nil {
			return opts, fmt.Errorf("-limit: %w", err)
		}
		if opts.plan.Limit < 6<<20 {
			return opts, errors.New("-limit: Docker takes no less than 6 MiB")
		}
	}
	if opts.plan.Peers, err = parsePeers(*peers); err != nil {
		return opts, err
	}
	opts.plan.Workloads, err = parseWorkloads(*workloads, opts.smallest)
	return opts, err
}

func parsePeers(list string) (peers []peer.Peer, err error) {
	for _, name := range command.List(list) {
		p := peer.Peer(name)
		if !slices.Contains(peer.All, p) {
			return nil, fmt.Errorf("no peer is called %q; there are %v", name, peer.All)
		}
		peers = append(peers, p)
	}
	if len(peers) == 0 {
		return nil, fmt.Errorf("-peers is empty; there are %v", peer.All)
	}
	return peers, nil
}

func parseWorkloads(list string, smallest bool) (chosen []workload.Workload, err error) {
	if list == "" {
		return workload.All(), nil
	}
	for _, name := range command.List(list) {
		w, err := workload.Find(name)
		if err != nil {
			return nil, fmt.Errorf("%w; -help lists them", err)
		}
		if smallest && !w.Kind.Comparable() {
			return nil, fmt.Errorf("%s is not a fixed job under a real limit, so it has no smallest container", name)
		}
		chosen = append(chosen, w)
	}
	return chosen, nil
}

func writeHelp(flags *flag.FlagSet) {
	out := flags.Output()
	fmt.Fprintln(out, "Usage: go run ./bench [flags]\n\nIt needs Docker, and a C compiler for the sqlite workload.\n\nFlags:")
	flags.PrintDefaults()
	fmt.Fprintln(out, "\nWorkloads:")
	for _, w := range workload.All() {
		fmt.Fprintf(out, "  %-12s  %9s  %s\n", w.Name, bytesize.Format(w.Limit), w.About)
	}
}

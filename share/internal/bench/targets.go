package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"time"

	"github.com/headroom/headroom/share/internal/bench/work"
	"github.com/headroom/headroom/share/internal/litestream"
	"github.com/headroom/headroom/share/internal/store"
)

const (
	ours          = "headroom-share"
	maxRSS        = 64 // MiB
	smallLimit    = 96 * mib
	sharedLimit   = 256 * mib
	slowClient    = 160 << 10 // about what the client's own process takes for each, in the same container
	machineMemory = 256_000_000
	memoryTarget  = "peak RSS at most 64 MiB; 0 kills in 96 MiB"
)

type bench struct {
	settings
	programs programs
	table    table
	progress io.Writer
}

// targets are in the order of the table.
var targets = []struct {
	name string
	run  func(*bench, context.Context) error
}{
	{"memory", (*bench).memory},
	{"litestream", (*bench).replicated},
	{"machine", (*bench).machine},
	{"large", (*bench).large},
	{"slow", (*bench).slow},
	{"speed", (*bench).speed},
	{"kills", (*bench).killed},
}

type place func(context.Context, work.Plan, int64) (outcome, error)

func (b *bench) repeat(ctx context.Context, workload string, runs int, in place, plan work.Plan, limit int64) (s series, err error) {
	for range runs {
		start := time.Now()
		o, err := in(ctx, plan, limit)
		if err != nil {
			return s, err
		}
		s.add(o, int64(plan.Files)*plan.Size)
		b.table.record.add(workload, plan, limit, o)
		fmt.Fprintf(b.progress, "  %v: %.0f s, killed: %v, fault: %.2000v\n", plan.Server, time.Since(start).Seconds(), o.killed, o.fault)
	}
	return s, nil
}

func (b *bench) three() string { return fmt.Sprintf("3 uploads of %d MB at once", b.size/1e6) }

func (b *bench) memory(ctx context.Context) error {
	s, err := b.repeat(ctx, b.three(), b.runs, b.programs.inContainer, planFor(ours, 3, b.size), smallLimit)
	if err != nil {
		return err
	}
	b.table.judge(b.three()+", then 3 downloads", memoryTarget, s.survived() && s.rss.atMost(maxRSS), "%v; log %v MiB", s, s.wal)
	for _, peer := range []string{"before", "plain"} {
		if s, err = b.repeat(ctx, b.three(), b.runs, b.programs.inContainer, planFor(peer, 3, b.size), smallLimit); err != nil {
			return err
		}
		b.table.note(fmt.Sprintf("the %q form", peer), "%v", s)
	}
	return nil
}

func (b *bench) replicated(ctx context.Context) error {
	plan, mounts := planFor(ours, 3, b.size), maps.Clone(b.programs)
	plan.Litestream, mounts["/litestream"] = "/litestream", b.litestream
	s, err := b.repeat(ctx, b.three()+", beside Litestream "+litestream.Version, b.runs, mounts.inContainer, plan, sharedLimit)
	if err != nil {
		return err
	}
	b.table.judge(b.three()+", beside Litestream", "0 kills in 256 MiB together; the restored copy is whole", s.survived(),
		"%v; Litestream %v MiB; upload %v MB/s", s, s.litestreamRSS, s.up)
	const bound = (store.DefaultMaxWAL + store.WALMargin) / mib
	b.table.judge("the write-ahead log meanwhile", fmt.Sprintf("at most %d MiB", bound), s.wal.atMost(bound), "%v MiB", s.wal)
	return nil
}

func (b *bench) machine(ctx context.Context) error {
	plan := planFor(ours, 3, b.size)
	plan.Purge = true
	s, err := b.repeat(ctx, b.three()+", in QEMU", 1, b.programs.inMachine, plan, machineMemory)
	if err != nil {
		return err
	}
	b.table.judge(b.three()+", 3 downloads and a purge in QEMU", "0 kills in 256 MB with no cgroup", s.survived(), "%v", s)
	plan.Server = planFor("before", 3, b.size).Server
	if !b.beforeInMachine {
		return nil
	}
	if s, err = b.repeat(ctx, b.three()+", in QEMU", 1, b.programs.inMachine, plan, machineMemory); err == nil {
		b.table.note(`the "before" form`, "%v", s)
	}
	return err
}

func (b *bench) large(ctx context.Context) error {
	plan := planFor(ours, 1, b.largeSize)
	plan.Ranges = 200
	s, err := b.repeat(ctx, fmt.Sprintf("a file of %d MB", b.largeSize/1e6), 1, b.programs.inContainer, plan, smallLimit)
	if err != nil {
		return err
	}
	b.table.judge(fmt.Sprintf("a file of %d MB", b.largeSize/1e6), memoryTarget, s.survived() && s.rss.atMost(maxRSS), "%v", s)
	first, last := s.last.FirstByte, s.last.LastByte
	b.table.judge("its last byte by range", "as fast as the first, within 20%", s.survived() && last <= first+first/5,
		"last %d µs, first %d µs (medians of %d)", last.Microseconds(), first.Microseconds(), plan.Ranges)
	return nil
}

func (b *bench) slow(ctx context.Context) error {
	plan := planFor(ours, 1, b.size/3)
	plan.Slow = b.slowClients
	s, err := b.repeat(ctx, fmt.Sprintf("%d slow clients", plan.Slow), 1, b.programs.inContainer, plan, smallLimit+int64(plan.Slow)*slowClient)
	if err == nil {
		b.table.judge(fmt.Sprintf("%d slow downloads, then as many slow uploads, each beside a fast transfer", plan.Slow),
			"peak RSS at most 64 MiB; 0 kills in 96 MiB and 160 KiB for each client", s.survived() && s.rss.atMost(maxRSS), "%v; log %v MiB", s, s.wal)
	}
	return err
}

// speed lets the servers take turns, so that a change in the machine's load falls on all.
func (b *bench) speed(ctx context.Context) error {
	var all [3]series
	for range b.runs {
		for i, server := range []string{ours, "before", "plain"} {
			err := b.programs.onHost(planFor(server, 1, b.size), func(plan work.Plan) error {
				result, err := work.Run(plan)
				o := outcome{Result: result, fault: err}
				all[i].add(o, plan.Size)
				b.table.record.add(fmt.Sprintf("1 upload of %d MB, with no limit", b.size/1e6), plan, 0, o)
				return err
			})
			if err != nil {
				return err
			} else if ctx.Err() != nil {
				return ctx.Err()
			}
		}
	}
	judge := func(way string, share, before, plain sample) {
		what := fmt.Sprintf("%s of %d MB, in MB/s", way, b.size/1e6)
		b.table.judge(what, `at least the "before" form's`, share.median() >= before.median(), "%v against %v", share, before)
		b.table.judge(what, "at least half a plain file's", share.median() >= plain.median()/2, "%v against %v", share, plain)
	}
	judge("an upload", all[0].up, all[1].up, all[2].up)
	judge("a download", all[0].down, all[1].down, all[2].down)
	b.table.judge("the same with no memory limit", "peak RSS at most 64 MiB", all[0].rss.atMost(maxRSS),
		`%v MiB; the "before" form %v`, all[0].rss, all[1].rss)
	return nil
}

func (b *bench) killed(context.Context) error {
	return b.programs.onHost(planFor(ours, 3, 24*mib), func(plan work.Plan) error {
		kills, fault := work.Kill(plan, b.kills, b.seed)
		if fault != nil {
			fmt.Fprintln(b.progress, " ", fault)
		}
		b.table.judge(fmt.Sprintf("%d kills at random moments", b.kills), "acknowledged files whole; no partial file; integrity check passes",
			fault == nil && kills.Acknowledged > 0, "passed after %d; %d uploads acknowledged, %d requests cut", kills.Survived, kills.Acknowledged, kills.Cut)
		return nil
	})
}

package main

import (
	"context"
	"fmt"
	"maps"

	"github.com/headroom/headroom/internal/testenv/harness"
	"github.com/headroom/headroom/share/internal/bench/work"
	"github.com/headroom/headroom/share/internal/litestream"
	"github.com/headroom/headroom/share/internal/store"
)

const (
	mib           = 1 << 20
	ours          = "headroom-share"
	maxRSS        = 64 // MiB
	smallLimit    = 96 * mib
	sharedLimit   = 256 * mib
	slowClient    = 160 << 10 // about what the client's own process takes for each, in the same container
	machineMemory = 256_000_000
	memoryTarget  = "peak RSS at most 64 MiB; 0 kills in 96 MiB"
)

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

// compare runs the plan with each server in turn. Ours comes first.
func (b *bench) compare(ctx context.Context, workload string, runs int, in place, plan work.Plan, limit int64, peers ...string) (harness.Peers, error) {
	var all []harness.Series
	for _, server := range append([]string{ours}, peers...) {
		plan, base := plan, planFor(server, 0, 0)
		plan.Server, plan.RawBody = base.Server, base.RawBody
		all = append(all, harness.Series{
			Workload: workload, Peer: server, Limit: limit, Ours: server == ours, Columns: columns, Runs: runs,
			Run: func(ctx context.Context, _ int) (harness.Trial, error) { return in(ctx, plan, limit) },
		})
	}
	return b.Compare(ctx, all...)
}

func survives(target string, s harness.Series) harness.Verdict {
	return harness.Judge(target, s.AllFinished(), "%s", s.Survival())
}

func staysSmall(target string, s harness.Series) harness.Verdict {
	return harness.Judge(target, s.AllFinished() && s.Figure(rss).Max <= maxRSS, "%s; %v MiB", s.Survival(), s.Figure(rss))
}

func (b *bench) three() string { return fmt.Sprintf("3 uploads of %d MB at once", b.size/1e6) }

func (b *bench) memory(ctx context.Context) error {
	all, err := b.compare(ctx, b.three(), b.runs, b.programs.inContainer, planFor(ours, 3, b.size), smallLimit, "before", "plain")
	b.Add(b.three()+", then 3 downloads", staysSmall(memoryTarget, all[0]))
	return err
}

func (b *bench) replicated(ctx context.Context) error {
	const bound = (store.DefaultMaxWAL + store.WALMargin) / mib
	name, plan, mounts := b.three()+", beside Litestream "+litestream.Version, planFor(ours, 3, b.size), maps.Clone(b.programs)
	plan.Litestream, mounts["/litestream"] = "/litestream", b.litestream
	all, err := b.compare(ctx, name, b.runs, mounts.inContainer, plan, sharedLimit)
	log := all[0].Figure(wal)
	b.Add(name, survives("0 kills in 256 MiB together; the restored copy is whole", all[0]),
		harness.Judge(fmt.Sprintf("a write-ahead log of at most %d MiB", bound), log.N > 0 && log.Max <= bound, "%v MiB", log))
	return err
}

func (b *bench) machine(ctx context.Context) error {
	name, plan := b.three()+", 3 downloads and a purge in QEMU", planFor(ours, 3, b.size)
	var peers []string
	if plan.Purge = true; b.beforeInMachine {
		peers = []string{"before"}
	}
	all, err := b.compare(ctx, name, 1, b.programs.inMachine, plan, machineMemory, peers...)
	b.Add(name, survives("0 kills in 256 MB with no cgroup", all[0]))
	return err
}

func (b *bench) large(ctx context.Context) error {
	name, plan := fmt.Sprintf("a file of %d MB", b.largeSize/1e6), planFor(ours, 1, b.largeSize)
	plan.Ranges = 200
	all, err := b.compare(ctx, name, 1, b.programs.inContainer, plan, smallLimit)
	b.Add(name, staysSmall(memoryTarget, all[0]), harness.Ratio("its last byte by range as fast as the first, within 20%",
		all[0].Figure(lastByte), all[0].Figure(firstByte), "the first", func(ratio float64) bool { return ratio <= 1.2 }))
	return err
}

// slow has slow downloads and then as many slow uploads, each beside a fast transfer.
func (b *bench) slow(ctx context.Context) error {
	name, plan := fmt.Sprintf("%d slow clients", b.slowClients), planFor(ours, 1, b.size/3)
	plan.Slow = b.slowClients
	all, err := b.compare(ctx, name, 1, b.programs.inContainer, plan, smallLimit+int64(plan.Slow)*slowClient)
	b.Add(name, staysSmall(memoryTarget+" and 160 KiB for each client", all[0]))
	return err
}

func (b *bench) speed(ctx context.Context) error {
	name := fmt.Sprintf("1 upload of %d MB, with no limit", b.size/1e6)
	all, err := b.compare(ctx, name, b.runs, b.programs.unlimited, planFor(ours, 1, b.size), 0, "before", "plain")
	for _, way := range []string{up, down} {
		b.Add(name, harness.AtLeast(way+` at least the "before" form's`, 1, way, all[0], all[1]), harness.AtLeast(way+" at least half a plain file's", 0.5, way, all[0], all[2]))
	}
	b.Add(name, staysSmall("peak RSS at most 64 MiB", all[0]))
	return err
}

func (b *bench) killed(context.Context) error {
	return b.programs.onHost(planFor(ours, 3, 24*mib), func(plan work.Plan) error {
		kills, fault := work.Kill(plan, b.kills, b.seed)
		if fault != nil {
			b.Logf("%v", fault)
		}
		b.Add(fmt.Sprintf("%d kills at random moments", b.kills), harness.Judge("acknowledged files whole; no partial file; integrity check passes",
			fault == nil && kills.Acknowledged > 0, "passed after %d; %d uploads acknowledged, %d requests cut", kills.Survived, kills.Acknowledged, kills.Cut))
		return nil
	})
}

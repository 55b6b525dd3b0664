package work

import (
	"errors"
	"time"

	"github.com/headroom/headroom/bench/internal/workers"
	"github.com/headroom/headroom/internal/testenv/harness"
)

var budgetedPool = Workload{
	Name:  "pool-64",
	About: "200 goroutines fill buffers of 1 B to 16 MiB and hold each for 10 ms, on a budget of 64 MiB",
	Kind:  Pool, Limit: Roomy, Runs: 3,
	Peers:   []Peer{{Name: Making}, {Name: syncPooling}, {Name: bounded}, {Name: notClearing, Ours: true}, {Name: bufpooling, Ours: true}},
	Columns: []harness.Column{harness.Less(PeakResident)},
	run:     runPool,
}

func runPool(p *process) error {
	const holders, turns = 200, 20
	largest := p.scaled(16 * mib)
	lend, done := newLender(p.Peer, 64*mib, largest)
	err := workers.RunMany(holders, func(holder int) error {
		random := p.random(holder)
		for turn := range turns {
			err := lend(func(held [][]byte) error {
				owner := holder*turns + turn
				fill(held[0], owner)
				time.Sleep(p.shortened(10 * time.Millisecond))
				return check(held[0], owner)
			}, mixedSize(random, 1, largest))
			if err != nil {
				return err
			}
		}
		return nil
	})
	return errors.Join(err, p.recordResident(), done())
}

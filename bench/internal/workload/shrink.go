package workload

import (
	"errors"
	"fmt"
	"time"
)

// ShrinkLine is what a workload prints when its container is to shrink.
const ShrinkLine = "shrink the limit"

var shrinkingLimit = Workload{
	Name:        "shrink",
	About:       "the container shrinks to a quarter, and then a cache grows from 16 to 160 MiB",
	Kind:        Rescue,
	Limit:       256 * mib,
	ShrinksFrom: 4,
	run:         runShrinkingLimit,
}

// The shrink comes early because cgroup v1 refuses a limit under what is in use.
func runShrinkingLimit(p *process) error {
	cache := newBlobCache(p.scaled(16 * mib))
	if err := cache.serve(p.scaled(1000)); err != nil {
		return err
	}
	if err := awaitShrink(p); err != nil {
		return err
	}
	p.meter.RestartClock() // Docker's delay is no part of the work
	const rounds = 36
	for round := range 2 * rounds {
		if round < rounds {
			cache.grow(p.scaled(4 * mib))
		}
		if err := cache.serve(p.scaled(500)); err != nil {
			return err
		}
	}
	return nil
}

func awaitShrink(p *process) error {
	if p.ShrinksTo == 0 {
		return nil
	}
	fmt.Fprintln(p.stdout, ShrinkLine)
	for deadline := time.Now().Add(10 * time.Second); p.meter.Memory().Limit > p.ShrinksTo; {
		if time.Now().After(deadline) {
			return errors.New("the limit never shrank")
		}
		time.Sleep(5 * time.Millisecond)
	}
	return nil
}

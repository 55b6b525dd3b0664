package work

import (
	"context"
	"errors"
	"time"

	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/bench/internal/workers"
	"github.com/headroom/headroom/internal/testenv/pages"
)

const (
	burstLimit = 256 * mib
	// BurstRuns is how often a burst must get through headroom.Reserve.
	BurstRuns = 10
)

var (
	heapBurst   = burst{allocate: onHeap}.workload("burst", "jobs of 64 KiB to 32 MiB, three times the limit at once, each held for 200 to 400 ms")
	lateBurst   = burst{allocate: onHeap, late: true}.workload("burst-late", "the same burst, but each job waits up to 300 ms before it allocates")
	mappedBurst = burst{allocate: pages.Map}.workload("burst-mmap", "the same burst, in anonymous mappings")
)

type burst struct {
	allocate func(size int) (memory []byte, free func() error, err error)
	// late jobs are let in while their memory cannot yet be measured.
	late bool
}

func onHeap(size int) ([]byte, func() error, error) {
	return make([]byte, size), func() error { return nil }, nil
}

func (b burst) workload(name, about string) Workload {
	return Workload{
		Name: name, About: about, Kind: Burst, Limit: burstLimit, Runs: 2, run: b.run,
		Peers: []Peer{goDefault, automemlimit, governor, {Name: reserving, Ours: true, Runs: BurstRuns, manager: peer.Headroom}},
	}
}

type burstJob struct {
	size       int
	wait, hold time.Duration
}

func (b burst) run(p *process) error {
	var jobs []burstJob
	random := p.random(0)
	for left := p.scaled(3 * burstLimit); left > 0; {
		job := burstJob{
			size: min(left, p.scaled(mixedSize(random, 64<<10, 32*mib))),
			wait: time.Duration(random.IntN(300)) * time.Millisecond,
			hold: time.Duration(200+random.IntN(200)) * time.Millisecond,
		}
		jobs, left = append(jobs, job), left-job.size
	}
	return workers.RunMany(len(jobs), func(i int) error {
		job := jobs[i]
		return p.gated(context.Background(), job.size, func() error {
			if b.late {
				time.Sleep(p.shortened(job.wait))
			}
			memory, free, err := b.allocate(job.size)
			if err != nil {
				return err
			}
			fill(memory, i)
			time.Sleep(p.shortened(job.hold))
			return errors.Join(check(memory, i), free())
		})
	})
}

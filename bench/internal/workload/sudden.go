package workload

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/headroom/headroom/bench/internal/documents"
	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/internal/testenv/pages"
)

var suddenChild = Workload{
	Name:  "sudden-child",
	About: "the busy workload; halfway, a child takes three quarters of the limit as fast as it can",
	Kind:  Harmless,
	Limit: busyHeap.Limit,
	run:   runSuddenChild,
	child: runGreedyChild,
}

func runSuddenChild(p *process) error {
	store := documents.New(p.scaled(busyLive))
	if err := store.Serve(p.scaled(busyRequests / 2)); err != nil {
		return err
	}
	cmd := p.child(peer.Default)
	if err := cmd.Start(); err != nil {
		return err
	}
	return errors.Join(store.Serve(p.scaled(busyRequests/2)), cmd.Wait())
}

func runGreedyChild(p *process) error {
	memory, unmap, err := pages.Map(p.scaled(384 * mib))
	if err != nil {
		return err
	}
	defer unmap()
	page := os.Getpagesize()
	for i := 0; i < len(memory); i += page {
		memory[i] = byte(i / page)
	}
	time.Sleep(time.Duration(p.scaled(300)) * time.Millisecond)
	for i := 0; i < len(memory); i += page {
		if memory[i] != byte(i/page) {
			return fmt.Errorf("page %d changed", i/page)
		}
	}
	return nil
}

package work

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/bench/internal/documents"
	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/bench/internal/workers"
	"github.com/headroom/headroom/internal/testenv/harness"
)

const (
	// Unlimited is Go's default in a container that it never feels.
	Unlimited = "unlimited"
	// Operations is the figure for the requests that the document store answers.
	Operations = "Operations/s"

	refusals = "Refused"
)

// pointerHeap is timed, so that even with no limit it spans many collections.
func pointerHeap(percentLive int) Workload {
	const limit = 256 * mib
	return Workload{
		Name:  fmt.Sprintf("pointers-%d", percentLive),
		About: fmt.Sprintf("small linked objects fill %d%% of the limit, and are replaced at full speed", percentLive),
		Kind:  Pointers, Limit: limit, Runs: 1,
		// The full length outlasts the 30 s after which the governor lets work through.
		Length: 5 * time.Second, FullLength: 45 * time.Second,
		Peers: []Peer{
			{Name: Unlimited, Unlimited: true}, goDefault, automemlimit, governor,
			{Name: reserving, Ours: true, manager: peer.Headroom},
		},
		Columns: []harness.Column{harness.More(Operations), harness.Plain(refusals)},
		run:     func(p *process) error { return serveDocuments(p, documents.New(p.scaled(limit/100*percentLive))) },
	}
}

// serveDocuments goes on after a refusal, as a server would, and counts it.
func serveDocuments(p *process, store *documents.Store) error {
	var answered, refused atomic.Int64
	p.meter.RestartClock()
	began := time.Now()
	ctx, cancel := context.WithTimeout(context.Background(), p.Length)
	defer cancel()
	err := workers.Run(func(w int) error {
		var mine int64
		for ctx.Err() == nil {
			switch err := p.gated(ctx, documents.Size, func() error { return store.Answer(w) }); {
			case err == nil:
				mine++
			case errors.Is(err, headroom.ErrNoRoom):
				refused.Add(1)
			case !errors.Is(err, context.DeadlineExceeded):
				return err
			}
		}
		answered.Add(mine)
		return nil
	})
	if err == nil {
		p.meter.RecordFigure(Operations, float64(answered.Load())/time.Since(began).Seconds())
		p.meter.RecordFigure(refusals, float64(refused.Load()))
	}
	return err
}

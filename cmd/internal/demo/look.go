package demo

import (
	"context"
	"sync"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/inspect"
)

// A look walks the subject's heap once its index is loaded, as "headroom heap" would. Where the system does not allow
// that, the story goes on without a holder.
type look struct {
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	walks   []evidence.HeapWalk
}

func newLook(ctx context.Context) *look {
	l := new(look)
	l.ctx, l.cancel = context.WithCancel(ctx)
	return l
}

func (l *look) start(pid int) {
	l.running.Go(func() {
		for l.walks == nil {
			select {
			case <-l.ctx.Done():
				return
			case <-time.After(loadTime / 2):
				l.try(pid)
			}
		}
	})
}

func (l *look) try(pid int) {
	process, err := inspect.Open(pid)
	if err != nil {
		return
	}
	defer process.Close()
	if figures, err := process.Figures(); err != nil || figures.Live < vectors*dimensions*4 {
		return
	}
	if report, err := process.Heap(l.ctx, inspect.Options{}); err == nil {
		taken := evidence.Snapshot{At: evidence.Origin{Source: "headroom heap"}}
		l.walks = []evidence.HeapWalk{{Snapshot: taken, Live: report.LiveBytes, Holders: report.Holders}}
	}
}

func (l *look) finish() []evidence.HeapWalk {
	l.cancel()
	l.running.Wait()
	return l.walks
}

package work

import (
	"context"

	"github.com/headroom/headroom"
)

// reserving runs the governor, and passes each piece of work through headroom.Reserve.
const reserving = "reserve"

// gated does work that takes that many bytes, under a reservation if the peer makes them.
func (p *process) gated(ctx context.Context, bytes int, work func() error) error {
	if p.Peer == reserving {
		release, err := headroom.Reserve(ctx, int64(bytes))
		if err != nil {
			return err
		}
		defer release()
	}
	return work()
}

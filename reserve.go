package headroom

import (
	"context"
	"os"

	"github.com/headroom/headroom/internal/config"
	"github.com/headroom/headroom/internal/gate"
)

// The reasons for which memory is refused. Test for them with [errors.Is].
var (
	// ErrTooLarge means that the size can never fit under the limit, so a retry is useless.
	ErrTooLarge = gate.ErrTooLarge

	// ErrNoRoom means that the size does not fit now. A later try may succeed.
	ErrNoRoom = gate.ErrNoRoom
)

// Reserve waits until bytes fit under the limit, beside what is measured and what is already promised, and promises
// them to the caller. Callers are served in order. Ask for all that a piece of work needs at once, and call release
// when its memory is garbage or has been freed. release is never nil, and may be called twice.
//
// It fails with the context's error, at once with [ErrTooLarge], or with [ErrNoRoom] if the queue has stalled for
// 10 seconds and the bytes would not fit even after every release. A negative size is an error.
//
// Under httpmem.Admit it draws on the request's own reservation first, through ctx. It never waits while no governor
// runs, or while the governor only observes or is [State.Stuck].
func Reserve(ctx context.Context, bytes int64) (release func(), err error) {
	return releaser(gate.Process.Acquire(ctx, bytes))
}

// TryReserve is [Reserve] that fails with [ErrNoRoom] where that would wait. If garbage may be in the way it starts a
// collection, so that a later try can succeed.
func TryReserve(ctx context.Context, bytes int64) (release func(), err error) {
	return releaser(gate.Process.TryAcquire(ctx, bytes))
}

func releaser(ticket gate.Ticket, err error) (func(), error) {
	if ticket == (gate.Ticket{}) {
		return func() {}, err
	}
	return ticket.Release, nil
}

func init() { gate.Ungoverned = warnUngoverned }

func warnUngoverned(what string) {
	if c, _ := config.FromEnv(os.Getenv); c.Mode != config.Off { // Start is what reports bad values
		published.log().Warn(what + ` protects nothing, since no governor runs; import _ "github.com/headroom/headroom/auto"`)
	}
}

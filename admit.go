package headroom

import (
	"context"

	"github.com/headroom/headroom/internal/gate"
)

// Admit is httpmem.Admit for requests that do not come through net/http. It waits until one more request of the route
// fits, by what it has learnt of the route: for up to half a second, or 3 seconds while the route's cost is in doubt.
// It fails with [ErrNoRoom] or the context's error.
//
// Do the work under the context that it returns, and call done when the work's memory is garbage. Neither is ever nil,
// and done may be called twice. done ends that context. So does a kill that is near, for the newest requests of the route
// at fault: [context.Cause] is then ErrNoRoom.
//
// With no governor running, every request is let through.
func Admit(ctx context.Context, route string) (admitted context.Context, done func(), err error) {
	if !gate.Process.Governed() {
		return ctx, func() {}, nil
	}
	request := new(gate.Request)
	if err := gate.Process.Admit(ctx, request, gate.Ask{Route: gate.Process.Route(route), Wait: gate.DefaultWait}); err != nil {
		return ctx, func() {}, err
	}
	return request, request.End, nil
}

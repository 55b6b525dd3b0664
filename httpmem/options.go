package httpmem

import (
	"net/http"
	"slices"
	"time"
)

// An Option configures [Admit].
type Option func(*admission)

// Cost says how many bytes a request holds at its peak, in place of its Content-Length and of what requests have
// allocated lately. A handler that streams its body needs it, since it holds far less than the length. cost must not
// read the body. A negative result is answered with 500, so mind that an unknown ContentLength is -1.
func Cost(cost func(*http.Request) int64) Option {
	return func(a *admission) { a.cost = cost }
}

// Exempt lets requests for these exact paths through under any pressure. It is for health checks and metrics.
func Exempt(paths ...string) Option {
	paths = slices.Clone(paths)
	return func(a *admission) { a.exempt = append(a.exempt, paths...) }
}

// Queue sets how long a request may wait for room. The default is half a second, and 0 sheds at once.
// Under lasting overload the wait is cut to a tenth, so that refusals are quick and the queue stays short.
// A request that waits only because its cost is not known yet may wait for up to 3 seconds, whatever is set here.
func Queue(wait time.Duration) Option {
	return func(a *admission) { a.wait = wait }
}

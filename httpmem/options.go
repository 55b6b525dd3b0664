package httpmem

import (
	"net/http"
	"slices"
	"time"
)

// An Option configures [Admit].
type Option func(*admission)

// Route names a request's route, for a router that is not an [http.ServeMux]. Requests of one name are learnt together,
// and [Debug] shows the name. Where the result is empty, or without this option, the route is the pattern of the
// ServeMux that Admit wraps or is under, or else a guess from the method and the path.
func Route(name func(*http.Request) string) Option {
	return func(a *admission) { a.route = name }
}

// Cost says how many bytes a request holds at its peak, in place of what is learnt. headroom.Reserve draws on them through
// the request's context. cost must not read the body. A result that can never fit is answered with 413, and a negative one
// with 500, so mind that an unknown ContentLength is -1.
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

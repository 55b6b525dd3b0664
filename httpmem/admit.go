package httpmem

import (
	"errors"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/headroom/headroom/internal/gate"
)

// Admit lets requests through to next as memory allows. One that does not fit waits briefly, and is then answered
// with 503 and Retry-After. Service resumes by itself.
//
// It learns what the requests of each route hold; see [Route] and [Cost]. A new route starts with a few requests at once,
// and the others wait for up to 3 seconds while those show their cost. A request counts until next returns, so put Admit
// inside an [http.TimeoutHandler], which returns while the work goes on.
//
// A body counts as it is read and kept. If next buffers one that can never fit, its read fails with an
// [http.MaxBytesError]. If room runs out while it is read, the read fails with headroom.ErrNoRoom and the response is aborted.
//
// As a last resort, when the requests of a route are about to outgrow the memory, the contexts of the newest are cancelled
// with the cause headroom.ErrNoRoom, and their responses are aborted. That spares those whose handler never looks at its context.
//
// Where two wrap one handler, the inner one takes the place of the outer one.
//
// With no governor running, every request is let through and a warning is logged once.
func Admit(next http.Handler, opts ...Option) http.Handler {
	a := &admission{next: next, wait: gate.DefaultWait}
	a.mux, _ = next.(*http.ServeMux)
	for _, opt := range opts {
		if opt != nil {
			opt(a)
		}
	}
	return a
}

// Middleware is [Admit] in the form that a router's Use method takes.
func Middleware(opts ...Option) func(next http.Handler) http.Handler {
	opts = slices.Clone(opts)
	return func(next http.Handler) http.Handler { return Admit(next, opts...) }
}

type admission struct {
	next   http.Handler
	mux    *http.ServeMux // next, if it is one
	route  func(*http.Request) string
	cost   func(*http.Request) int64
	exempt []string
	wait   time.Duration
}

// admitted is a request with its context, in one allocation.
type admitted struct {
	http.Request
	ctx gate.Request
}

var ungoverned sync.Once

func (a *admission) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	gate.WarnIfUngoverned(&ungoverned, "httpmem.Admit")
	if !gate.Process.Governed() || slices.Contains(a.exempt, r.URL.Path) {
		a.next.ServeHTTP(w, r)
		return
	}
	ask := gate.Ask{Route: a.routeOf(r), Wait: a.wait}
	if a.cost != nil {
		ask.Declared, ask.Bytes = true, a.cost(r)
	} else if r.Body != nil && r.Body != http.NoBody {
		ask.Length = r.ContentLength
	}
	long := ask.Length < 0 || ask.Length > gate.Negligible
	if !ask.Declared && !long {
		if pass := ask.Route.Pass(); pass != nil {
			defer pass.End()
			a.next.ServeHTTP(w, r)
			return
		}
	}
	a.serveCounted(w, r, ask, long)
}

func (a *admission) serveCounted(w http.ResponseWriter, r *http.Request, ask gate.Ask, long bool) {
	inner := new(admitted)
	if err := gate.Process.Admit(r.Context(), &inner.ctx, ask); err != nil {
		refuse(w, r, err)
		return
	}
	inner.Request = *r.WithContext(&inner.ctx)
	defer func() {
		inner.ctx.End()
		// On the original, the server looks for a form's temporary files to remove, and middleware for the route.
		r.MultipartForm, r.Pattern = inner.MultipartForm, inner.Pattern
	}()
	var body *chargedBody
	if long {
		body = newChargedBody(r.Body, ask.Length, &inner.ctx)
		inner.Body = body
	}
	a.next.ServeHTTP(w, &inner.Request)
	if inner.ctx.TakenBack() || body != nil && body.refused.Load() {
		panic(http.ErrAbortHandler) // whatever next made of the error, it must not pass for an answer
	}
}

// refuse tells a client nothing of the server's limit or use.
func refuse(w http.ResponseWriter, r *http.Request, err error) {
	w.Header().Set("Cache-Control", "no-store")
	switch {
	case errors.Is(err, gate.ErrTooLarge):
		http.Error(w, "The request is too large for this server's memory; send it in smaller parts.", http.StatusRequestEntityTooLarge)
	case errors.Is(err, gate.ErrNoRoom) || r.Context().Err() != nil:
		// Clients that were refused together should not come back together.
		w.Header().Set("Retry-After", strconv.Itoa(1+rand.IntN(2)))
		http.Error(w, "The server is short of memory; try again shortly.", http.StatusServiceUnavailable)
	default:
		http.Error(w, "The server's httpmem.Cost function gave a negative size for this request.", http.StatusInternalServerError)
	}
}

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

const defaultWait = 500 * time.Millisecond

// Admit lets requests through to next as memory allows. One that does not fit waits briefly, and is then answered
// with 503 and Retry-After. Service resumes by itself. One that could never fit is answered with 413.
//
// A request's cost is its Content-Length, twice until the body has been read, or what requests have allocated lately
// if that is more; see [Cost]. headroom.Reserve draws on it through the request's context. It is reserved until next
// returns, so put Admit inside an [http.TimeoutHandler], which returns while the work goes on.
//
// A body that fits once is let in, since next may stream it. If next buffers it instead, as io.ReadAll does, and that
// cannot fit, its read fails with an [http.MaxBytesError].
//
// Where two wrap one handler, the inner one's cost takes the place of the outer one's.
//
// With no governor running, every request is let through and a warning is logged once.
func Admit(next http.Handler, opts ...Option) http.Handler {
	a := &admission{next: next, wait: defaultWait}
	for _, opt := range opts {
		if opt != nil {
			opt(a)
		}
	}
	return a
}

type admission struct {
	next   http.Handler
	cost   func(*http.Request) int64
	exempt []string
	wait   time.Duration
}

var ungoverned sync.Once

func (a *admission) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	gate.WarnIfUngoverned(&ungoverned, "httpmem.Admit")
	if !gate.Process.Governed() || slices.Contains(a.exempt, r.URL.Path) {
		a.next.ServeHTTP(w, r)
		return
	}
	cost := a.costOf(r)
	request, err := gate.Process.Admit(r.Context(), cost, a.wait)
	if err != nil {
		refuse(w, r, err)
		return
	}
	inner := r.WithContext(request.Context(r.Context()))
	if cost.Body && request != nil {
		inner.Body = watchedBody{&guardedBody{ReadCloser: r.Body, length: r.ContentLength}, request}
	}
	defer func() {
		request.End()
		// On the original, the server looks for a form's temporary files to remove, and middleware for the route.
		r.MultipartForm, r.Pattern = inner.MultipartForm, inner.Pattern
	}()
	a.next.ServeHTTP(w, inner)
}

func (a *admission) costOf(r *http.Request) gate.Cost {
	if a.cost != nil {
		return gate.Cost{Bytes: a.cost(r)}
	}
	large := r.Body != nil && r.Body != http.NoBody && (r.ContentLength < 0 || r.ContentLength > gate.Negligible)
	return gate.Cost{Bytes: max(r.ContentLength, 0), AtLeast: true, Body: large}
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

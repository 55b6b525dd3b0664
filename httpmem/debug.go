package httpmem

import (
	"net/http"
	"sync"
	"time"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/internal/gate"
	"github.com/headroom/headroom/internal/measure/selfsample"
	"github.com/headroom/headroom/internal/recording/debugpage"
)

var (
	started = time.Now()
	// debugMeter opens the kernel's files at the first request, and every handler shares them.
	debugMeter = sync.OnceValue(func() *selfsample.Meter { return selfsample.Open(started) })
)

// Debug returns a handler that answers GET with this process's memory as JSON, for "headroom watch" and
// "headroom record". They look for it at /debug/headroom. Keep it out of [Admit] with [Exempt].
//
// It works with or without a governor, and neither stops the world nor starts a collection. It tells figures, and the
// names of Admit's routes, but no argument or variable. It checks no credentials, so serve it where you would serve metrics.
func Debug() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			w.Header().Set("Allow", "GET, HEAD")
			http.Error(w, "use GET", http.StatusMethodNotAllowed)
			return
		}
		sample, state, err := debugMeter().Read()
		var page []byte
		if err == nil {
			page, err = debugpage.Page{Started: started, Sample: sample, Governor: governorWord(state)}.Encode(routes()...)
		}
		if err != nil { // whose text may hold a path
			http.Error(w, "memory cannot be measured; run headroom limits beside this program to see why", http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(append(page, '\n')) // a reader that has gone needs no answer
	})
}

func routes() (all []debugpage.Route) {
	for _, r := range gate.Process.Routes() {
		all = append(all, debugpage.Route(r))
	}
	return all
}

func governorWord(state headroom.State) string {
	switch {
	case !state.Running:
		return "off"
	case state.Observing:
		return "observing"
	case state.Stuck:
		return "stuck"
	}
	return "on"
}

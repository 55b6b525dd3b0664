package diagnose

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/input"
)

func TestStepsAreAimed(t *testing.T) {
	sample := Step{Command: "headroom doctor --pid PID http://localhost:6060/debug/pprof"}
	both := evidence.Target{PID: 42, Profiles: "https://api:8443/admin/pprof"}
	for _, c := range []struct {
		step   Step
		target evidence.Target
		want   string
	}{
		{sample, both, "headroom doctor --pid 42 https://api:8443/admin/pprof"},
		{sample, evidence.Target{}, sample.Command},
		{sample, evidence.Target{PID: 42}, "headroom doctor --pid 42 http://localhost:6060/debug/pprof"},
		{sample, evidence.Target{Profiles: "http://[::1]:80/PID/pprof"}, "headroom doctor --pid PID 'http://[::1]:80/PID/pprof'"},
		{Step{Command: "headroom doctor http://localhost:6060/debug/pprof"}, evidence.Target{Profiles: "http://a/it's;$x/pprof"}, `headroom doctor 'http://a/it'\''s;$x/pprof'`},
		{stepAllocations, both, "curl -o allocs.pb.gz 'https://api:8443/admin/pprof/allocs?seconds=30' && headroom doctor allocs.pb.gz"},
		{stepsTmpfs[1], both, "ls -l /proc/42/fd | grep -E 'deleted|memfd'"},
	} {
		if got := aimSteps([]Step{c.step, c.step}, c.target); len(got) != 1 || got[0].Command != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestNextHasTheAddressWithoutItsSecrets(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/admin/debug/pprof/heap", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, profileHeader+profileSite(9000, 200, 200, "main.remember", "net/http.HandlerFunc.ServeHTTP"))
	})
	server := httptest.NewServer(mux)
	defer server.Close()
	for address, withheld := range map[string]bool{
		server.URL + "/admin/debug/pprof/heap?debug=1":                                      false,
		server.URL + "/admin/debug/pprof?token=hunter2":                                     true,
		"http://ann:hunter2@" + server.Listener.Addr().String() + "/admin/debug/pprof/heap": true,
	} {
		facts, _ := readRecording(t, input.Options{Interval: time.Nanosecond}, address)
		next := fmt.Sprint(Diagnose(facts).Next)
		if !strings.Contains(next, server.URL+"/admin/debug/pprof") || strings.Contains(next, "HOST") ||
			strings.Contains(next, "hunter2") || strings.Contains(next, "back in") != withheld {
			t.Errorf("%s: got %s", address, next)
		}
	}
}

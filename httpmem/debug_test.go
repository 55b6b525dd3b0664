package httpmem_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/httpmem"
	"github.com/headroom/headroom/internal/testenv/pages"
)

// debugFields are a contract: add to them, and change none.
var debugFields = strings.Fields(`allocated_bytes cache_bytes collections collector_cpu_nanoseconds format go_bytes gogc
	gomemlimit_bytes goroutines governor heap_bytes heap_goal_bytes kernel_bytes kernel_cache_bytes limit_bytes live_heap_bytes mapped_bytes
	native_bytes oom_kills other_processes_bytes pressure program_cpu_nanoseconds promised_bytes refaulted_bytes refused
	resident_bytes routes stack_bytes started swap_bytes tmpfs_bytes use_bytes waiting working_set_bytes`)

func askDebug(t *testing.T) (fields map[string]any) {
	response := httptest.NewRecorder()
	httpmem.Debug().ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/", nil))
	if err := json.Unmarshal(response.Body.Bytes(), &fields); err != nil {
		t.Fatalf("%v in %s", err, response.Body)
	}
	return fields
}

func TestDebugTellsFiguresWithOrWithoutAGovernor(t *testing.T) {
	fields := askDebug(t)
	if names := slices.Sorted(maps.Keys(fields)); !slices.Equal(names, debugFields) {
		t.Errorf("the fields are %v", names)
	}
	if fields["governor"] != "off" || fields["heap_bytes"] == 0.0 || fields["goroutines"] == 0.0 {
		t.Errorf("with no governor: %v", fields)
	}
	govern(t, headroom.Options{})
	if fields = askDebug(t); fields["governor"] != "on" || fields["limit_bytes"] != float64(headroom.Current().Limit) {
		t.Errorf("with a governor: %v", fields)
	}
}

func TestDebugOnlyReads(t *testing.T) {
	response := httptest.NewRecorder()
	httpmem.Debug().ServeHTTP(response, httptest.NewRequest(http.MethodPost, "/", nil))
	if response.Code != http.StatusMethodNotAllowed || response.Header().Get("Allow") != "GET, HEAD" {
		t.Errorf("got %d, %v", response.Code, response.Header())
	}
}

func TestDebugShowsARoutesCostAndThatAPanicEndsARequest(t *testing.T) {
	govern(t, headroom.Options{})
	name := fmt.Sprint("<report> ", time.Now().UnixNano()) // routes outlast a test
	h := httpmem.Admit(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		held := pages.Touch(make([]byte, 32<<20))
		time.Sleep(time.Millisecond)
		runtime.KeepAlive(held)
		panic(http.ErrAbortHandler)
	}), httpmem.Route(func(*http.Request) string { return name }))
	// The first requests can be taken for more of an earlier test's garbage.
	for asked := 1.0; asked <= 200; asked++ {
		func() {
			defer func() { recover() }()
			ask(t.Context(), h, "/", 0)
		}()
		for _, route := range askDebug(t)["routes"].([]any) {
			if r := route.(map[string]any); r["name"] != name {
				continue
			} else if r["running"] != 0.0 || r["admitted"] != asked || r["refused"] != 0.0 {
				t.Fatal(r)
			} else if r["cost_bytes"].(float64) >= 1<<20 {
				return
			}
		}
	}
	t.Error("the route is missing, or has no cost")
}

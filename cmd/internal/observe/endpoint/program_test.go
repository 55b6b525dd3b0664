package endpoint

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func ExampleOpenProgram() {
	for _, path := range []string{"", "/app/debug/pprof/heap", "/admin/pprof", "/app/debug/vars", "/stats/"} {
		program, _ := OpenProgram("localhost:6060"+path, Direct(nil))
		fmt.Println(program.Profiles, program.Figures())
	}
	// Output:
	// /debug/pprof [{/metrics } {/debug/vars }]
	// /app/debug/pprof [{/app/metrics } {/app/debug/vars }]
	// /admin/pprof [{/admin/metrics } {/admin/debug/vars }]
	// /app/debug/pprof [{/app/debug/vars } {/app/metrics }]
	// /stats/debug/pprof [{/stats/ } {/stats } {/stats/metrics } {/stats/debug/vars }]
}

func get(t *testing.T, rest string, most int64, handler http.HandlerFunc) (string, error) {
	server := httptest.NewServer(handler)
	defer server.Close()
	program, err := OpenProgram(server.URL+rest, Direct(nil))
	if err != nil {
		t.Fatal(err)
	}
	defer program.Close()
	var text strings.Builder
	err = program.Get(t.Context(), program.MemStats(), most, func(body io.Reader) error {
		_, err := io.Copy(&text, body)
		return err
	})
	return text.String(), err
}

func TestTheUsersQueryKeepsItsTokenAndChoosesNoForm(t *testing.T) {
	got, err := get(t, "/debug/pprof/profile?seconds=30&token=abc", 100, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL) })
	if got != "/debug/pprof/heap?debug=1&token=abc" || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAPagePastItsBoundFails(t *testing.T) {
	for _, chunked := range []bool{false, true} {
		for most, want := range map[int64]error{5: nil, 4: TooLarge(4)} {
			_, err := get(t, "", most, func(w http.ResponseWriter, _ *http.Request) {
				if chunked {
					w.(http.Flusher).Flush()
				}
				fmt.Fprint(w, "12345")
			})
			if err != want {
				t.Errorf("chunked %v, at most %d: got %v", chunked, most, err)
			}
		}
	}
}

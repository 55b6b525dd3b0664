package inspected

import (
	"slices"
	"strings"
	"testing"

	"github.com/headroom/headroom/cmd/internal/inspect"
	"github.com/headroom/headroom/internal/recording"
)

func TestADeepStackKeepsItsOutermostCall(t *testing.T) {
	stack := append(slices.Repeat(inspect.Stack{{Function: "json.decode"}}, 20), inspect.Frame{Function: "net/http.(*conn).serve"})
	report := &inspect.Report{Holders: []inspect.Holder{{Name: "main.Store.byID", AllocatedAt: []inspect.Site{{Stack: stack}}}}}
	h := Holders(report, 0, false)[0].(*recording.Holder)
	if h.Name != "main.Store.byID" || !strings.Contains(h.Stack, "serve") || strings.Count(h.Stack, "decode") != recordedCalls-1 || stack[recordedCalls-1] != stack[0] {
		t.Errorf("got %+v", h)
	}
}

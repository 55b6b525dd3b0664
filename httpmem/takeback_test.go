package httpmem_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/httpmem"
	"github.com/headroom/headroom/internal/gate"
	"github.com/headroom/headroom/internal/policy"
)

// A madeUpHeap is a governor whose memory the test fills.
type madeUpHeap struct{ live, cycles int64 }

func (*madeUpHeap) Measure()           {}
func (*madeUpHeap) Wake()              {}
func (h *madeUpHeap) Allocated() int64 { return h.live }

func (h *madeUpHeap) grow(bytes int64) {
	h.live, h.cycles = h.live+bytes, h.cycles+1
	mark, _ := gate.Process.Begin()
	free := admitLimit - h.live
	gate.Process.Update(mark, gate.Measurement{
		Go:   policy.Runtime{Allocated: h.live, Cycles: h.cycles},
		Room: policy.Room{Bounded: true, Capacity: admitLimit, Unused: free, Heap: free, Most: free, BeforeCritical: free, Need: h.live},
	})
}

func TestARequestThatIsTakenBackIsNoEmptySuccess(t *testing.T) {
	process := gate.Process
	defer func() { gate.Process = process }()
	gate.Process = gate.New()
	var heap madeUpHeap
	gate.Process.Attach(&heap, false)
	heap.grow(0)

	var cause error
	defer func() {
		if aborted := recover(); aborted != http.ErrAbortHandler || !errors.Is(cause, headroom.ErrNoRoom) {
			t.Errorf("the response ended with %v, and the context with %v", aborted, cause)
		}
	}()
	httpmem.Admit(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		for r.Context().Err() == nil && heap.live < admitLimit {
			heap.grow(admitLimit / 128)
		}
		cause = context.Cause(r.Context())
	})).ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/export", nil))
}

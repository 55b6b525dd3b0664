package bufpool_test

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"runtime/debug"
	"testing"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/bufpool"
	"github.com/headroom/headroom/httpmem"
)

const (
	admitLimit = 1024 * mib
	// More than the process's own memory can move by during a test.
	requestCost = 128 * mib
)

func govern(t *testing.T) {
	t.Setenv("HEADROOM", "on")
	t.Setenv("HEADROOM_LIMIT", "")
	debug.FreeOSMemory() // or an earlier test's garbage would become room in the middle of this one
	stop, err := headroom.Start(headroom.Options{Limit: admitLimit, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
}

// admitted runs a test as a request under httpmem.Admit, with a pool that follows the real governor.
func admitted(t *testing.T, test func(context.Context, *bufpool.Pool)) {
	govern(t)
	pool := bufpool.New(bufpool.Options{})
	defer pool.Close()
	handler := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { test(r.Context(), pool) })
	response := httptest.NewRecorder()
	httpmem.Admit(handler, httpmem.Cost(func(*http.Request) int64 { return requestCost })).
		ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), "GET", "/", nil))
	if response.Code != http.StatusOK {
		t.Fatal("the request was not admitted:", response.Body)
	}
}

func TestARequestDrawsOnItsReservationWhenNobodyElseHasRoom(t *testing.T) {
	admitted(t, func(ctx context.Context, pool *bufpool.Pool) {
		for {
			release, err := headroom.TryReserve(t.Context(), 8*mib)
			if err != nil {
				break
			}
			defer release()
		}
		if _, err := pool.TryGet(t.Context(), requestCost); !errors.Is(err, headroom.ErrNoRoom) {
			t.Fatalf("outside the request: %v", err)
		}
		for _, n := range []int{requestCost - mib, mib} {
			buf, err := pool.TryGet(ctx, n)
			if err != nil {
				t.Fatal(err)
			}
			defer buf.Release()
		}
		if _, err := pool.TryGet(ctx, requestCost); !errors.Is(err, headroom.ErrNoRoom) {
			t.Errorf("with the reservation spent: %v", err)
		}
	})
}

func TestARequestThatWaitsForItsOwnBufferGetsAnError(t *testing.T) {
	admitted(t, func(ctx context.Context, pool *bufpool.Pool) {
		buf, err := pool.Get(ctx, requestCost)
		if err != nil {
			t.Fatal(err)
		}
		defer buf.Release()
		if _, err := pool.Get(ctx, admitLimit-requestCost); !errors.Is(err, headroom.ErrNoRoom) {
			t.Error(err)
		}
	})
}

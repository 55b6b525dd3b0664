package bufpool_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/bufpool"
)

func TestForProxyKnowsItsOwnSlices(t *testing.T) {
	bufpool.EachMemory(t, func(t *testing.T, newPool bufpool.Maker) {
		pool, _ := newPool(t, bufpool.Options{Budget: mib})
		slices, size := pool.ForProxy(), int64(bufpool.LoanSize)
		old := slices.Get()
		slices.Put(old[10:20])
		checkUse(t, pool, 0, size)

		owned := slices.Get()
		if len(owned) != 32*kib || &owned[0] != &old[0] {
			t.Fatal("the memory was not reused")
		}
		for _, foreign := range [][]byte{nil, {}, make([]byte, 32*kib), old, old[:0], old[:1:1], owned[:1:1]} {
			slices.Put(foreign)
			checkUse(t, pool, size, 0)
		}
		pool.ForProxy().Put(owned[:0])
		checkUse(t, pool, 0, size)
	})
}

func TestNoSecondPutIsLateEnoughToFreeAnothersSlice(t *testing.T) {
	inBubbles(t, func(t *testing.T, newPool bufpool.Maker) {
		pool, governor := newPool(t, bufpool.Options{Budget: mib})
		slices := pool.ForProxy()
		var stale [][]byte
		for i := range 3 * bufpool.Tags {
			if i == 2*bufpool.Tags { // the memory goes, and its header serves other memory
				governor.Publish(headroom.State{Pressure: headroom.High})
			}
			owned := slices.Get()
			for _, old := range stale {
				slices.Put(old)
			}
			checkUse(t, pool, bufpool.LoanSize, 0)
			if slices.Put(owned); i%(bufpool.Tags-1) == 0 {
				stale = append(stale, owned)
			}
		}
		if n := testing.AllocsPerRun(100, func() { slices.Put(slices.Get()) }); n != 0 {
			t.Errorf("%v allocations", n)
		}
	})
}

func TestAProxyWorksOnAPoolThatIsFullOrClosed(t *testing.T) {
	text := strings.Repeat("x", 100*kib)
	origin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, text) }))
	defer origin.Close()
	target, _ := url.Parse(origin.URL)
	pool := bufpool.New(bufpool.Options{Budget: mib})
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.BufferPool = pool.ForProxy()

	for i, before := range []func(){func() {}, func() { mustGet(t, pool, mib) }, func() { pool.Close() }} {
		before()
		response := httptest.NewRecorder()
		proxy.ServeHTTP(response, httptest.NewRequest("GET", "/", nil))
		if response.Body.String() != text {
			t.Errorf("step %d: %d bytes with status %d", i, response.Body.Len(), response.Code)
		}
	}
}

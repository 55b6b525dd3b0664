package httpcompress

import (
	"net/http"
	"net/http/httptest"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// A fakeEncoder panics if it is given anything to encode.
type fakeEncoder struct{ encoder }

func newFakeEncoderPool() *encoderPool {
	return newEncoderPool(func() encoder { return new(fakeEncoder) })
}

func TestEncodersAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newFakeEncoderPool()
		var streams sync.WaitGroup
		for range 10 * cap(l.slots) {
			streams.Go(func() {
				var last ticket
				for range 5 {
					e, _ := l.get(last)
					time.Sleep(time.Millisecond)
					last = l.put(e, true)
				}
			})
		}
		if streams.Wait(); len(l.idle) > cap(l.slots) {
			t.Errorf("%d encoders were made for %d turns", len(l.idle), cap(l.slots))
		}
	})
}

func TestAStreamResumesOnlyTheStateThatItLeft(t *testing.T) {
	l := newFakeEncoderPool()
	use := func(last ticket) (ticket, bool) {
		e, resumed := l.get(last)
		return l.put(e, true), resumed
	}
	mine, _ := use(0)
	use(0)
	mine, resumed := use(mine)
	if !resumed {
		t.Error("one other stream took the encoder")
	}
	for range cap(l.slots) {
		use(0)
	}
	if _, resumed := use(mine); resumed {
		t.Error("an encoder that others had used was resumed")
	}
}

func TestIdleEncodersAreDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newFakeEncoderPool()
		for range 2 {
			e, _ := l.get(0)
			l.put(e, true)
			time.Sleep(2*idlePeriod + time.Second)
			l.mu.Lock()
			if len(l.idle) > 0 || l.sweeping {
				t.Errorf("%d encoders are left, and sweeping is %t", len(l.idle), l.sweeping)
			}
			l.mu.Unlock()
		}
	})
}

func panics(f func()) (did bool) {
	defer func() { did = recover() != nil }()
	f()
	return false
}

func TestAnEncoderThatPanicsIsDropped(t *testing.T) {
	s := stream{coding: &coding{encoders: newFakeEncoderPool()}}
	if l := s.coding.encoders; !panics(func() { s.compress(nil, false) }) || len(l.slots) > 0 || len(l.idle) > 0 {
		t.Errorf("%d encoders are out and %d idle", len(l.slots), len(l.idle))
	}
}

func TestAPanicNeitherLosesAnEncoderNorPutsItBackTwice(t *testing.T) {
	for _, c := range []*coding{gzipCoding, zstdCoding} {
		h := Handler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Write(text(blockSize + 10))
			panic("in the handler")
		}))
		for range 2 * cap(c.encoders.slots) {
			for _, w := range []http.ResponseWriter{httptest.NewRecorder(), client{http.Header{}, func([]byte) (int, error) { panic("in the server") }}} {
				if !panics(func() { h.ServeHTTP(w, request(c.name)) }) {
					t.Fatal("the panic was swallowed")
				}
			}
		}
		c.encoders.mu.Lock()
		distinct := map[encoder]bool{}
		for _, e := range c.encoders.idle {
			distinct[e.encoder] = true
		}
		if len(distinct) != len(c.encoders.idle) || len(c.encoders.slots) > 0 {
			t.Errorf("%s: %d encoders are listed %d times, and %d are out", c.name, len(distinct), len(c.encoders.idle), len(c.encoders.slots))
		}
		c.encoders.mu.Unlock()
	}
}

func liveHeap() int {
	runtime.GC()
	runtime.GC() // the second empties the pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestStalledClientsHoldLittleAndBlockNobody(t *testing.T) {
	const clients = 200
	body := text(blockSize + 1000)
	h := Handler(reply(200, body))
	for _, coding := range codings {
		displace() // so that the encoders exist already, however long the last round took
		before := liveHeap()
		var stalled, finished sync.WaitGroup
		resume := make(chan struct{})
		stalled.Add(clients)
		for range clients {
			finished.Go(func() {
				rec := httptest.NewRecorder()
				stall := sync.OnceFunc(func() { stalled.Done(); <-resume })
				h.ServeHTTP(client{rec.Header(), func(p []byte) (int, error) { stall(); return rec.Write(p) }}, request(coding))
				expect(t, rec.Result(), coding, body)
			})
		}
		stalled.Wait()
		encoders := max(runtime.GOMAXPROCS(0)-4, 0) << 21
		if each := (liveHeap() - before - encoders) / clients; each > 64<<10 {
			t.Errorf("%s: a stalled response holds %d bytes", coding, each)
		}
		expect(t, serve(t, h).get(coding), coding, body)
		close(resume)
		finished.Wait()
	}
}

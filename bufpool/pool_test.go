package bufpool_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
	"weak"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/bufpool"
)

func TestABufferHasJustTheSizeAskedFor(t *testing.T) {
	bufpool.EachMemory(t, func(t *testing.T, newPool bufpool.Maker) {
		pool, _ := newPool(t, bufpool.Options{Budget: 64 * mib})
		for _, n := range []int{0, 1, 64, 65, 4095, 4096, 4097, mib + 1, 64 * mib} {
			buf := mustGet(t, pool, n)
			if mem := buf.Bytes(); len(mem) != n || cap(mem) != n || pool.Stats().InUse != rounded(n) {
				t.Errorf("%d bytes: length %d, capacity %d, %+v", n, len(mem), cap(mem), pool.Stats())
			}
			buf.Release()
		}
	})
}

func TestBadRequestsFailAtOnce(t *testing.T) {
	inBubbles(t, func(t *testing.T, newPool bufpool.Maker) {
		pool, _ := newPool(t, bufpool.Options{Budget: mib})
		mustGet(t, pool, mib)
		start(t, pool, 1).expect(t, errWaiting)
		for _, sizes := range [][]int{{2 * mib}, {mib + 1}, {math.MaxInt}, {mib, 1}, {math.MaxInt, math.MaxInt, 2}} {
			start(t, pool, sizes...).expect(t, headroom.ErrTooLarge)
		}
		if err := start(t, pool, 2*mib).result(); !strings.Contains(err.Error(), "2 MiB") || !strings.Contains(err.Error(), "1 MiB") {
			t.Errorf("both sizes should be named: %v", err)
		}
		negative, _ := newPool(t, bufpool.Options{Budget: -1})
		for _, c := range []*call{start(t, pool, -1), start(t, pool, math.MinInt), start(t, pool, 1, -1), start(t, negative, 1)} {
			if err := c.result(); err == nil || !strings.Contains(err.Error(), "negative") {
				t.Error(err)
			}
		}
		unbounded, _ := newPool(t, bufpool.Options{})
		start(t, unbounded, math.MaxInt).expect(t, headroom.ErrTooLarge)
	})
}

func TestNothingNeverWaits(t *testing.T) {
	inBubbles(t, func(t *testing.T, newPool bufpool.Maker) {
		pool, _ := newPool(t, bufpool.Options{Budget: mib})
		mustGet(t, pool, mib)
		start(t, pool, 1).expect(t, errWaiting)
		start(t, pool).expect(t, nil)
		empty := start(t, pool, 0).expect(t, nil).buffers[0]
		if empty.Release(); empty != (bufpool.Buffer{}) || empty.Bytes() != nil {
			t.Errorf("%+v", empty)
		}
	})
}

func TestABufferAsLargeAsAnOddBudgetFits(t *testing.T) {
	bufpool.EachMemory(t, func(t *testing.T, newPool bufpool.Maker) {
		for _, n := range []int{1, 100, 1_000_000} {
			pool, _ := newPool(t, bufpool.Options{Budget: int64(n)})
			mustGet(t, pool, 1).Release()
			mustGet(t, pool, n).Release()
			mustGet(t, pool, n)
			checkUse(t, pool, int64(n), 0)
		}
	})
}

func TestAnEndedContextGetsNothing(t *testing.T) {
	pool := bufpool.New(bufpool.Options{Budget: mib})
	defer pool.Close()
	mustGet(t, pool, 1).Release()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := pool.Get(ctx, 1); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestAStaleBufferCannotTouchTheNextOwner(t *testing.T) {
	bufpool.EachMemory(t, func(t *testing.T, newPool bufpool.Maker) {
		pool, _ := newPool(t, bufpool.Options{Budget: mib})
		var stale []bufpool.Buffer
		for _, n := range []int{100, 100, 100, mib, mib, mib / 2, mib} {
			owner := mustGet(t, pool, n)
			for _, buf := range stale {
				if buf.Release(); buf.Bytes() != nil {
					t.Fatal("a released buffer still has bytes")
				}
			}
			if owner.Bytes() == nil || pool.Stats().InUse != rounded(n) {
				t.Fatalf("the owner lost its buffer: %+v", pool.Stats())
			}
			owner.Release()
			stale = append(stale, owner)
		}
	})
}

func TestClose(t *testing.T) {
	inBubbles(t, func(t *testing.T, newPool bufpool.Maker) {
		pool, _ := newPool(t, bufpool.Options{Budget: mib})
		mustGet(t, pool, mib/2).Release()
		out := mustGet(t, pool, mib/2)
		mem := out.Bytes()
		mem[0] = 7
		first, second := start(t, pool, mib), start(t, pool, 1)
		if err := errors.Join(pool.Close(), pool.Close()); err != nil {
			t.Error(err)
		}
		first.expect(t, bufpool.ErrClosed)
		second.expect(t, bufpool.ErrClosed)
		if out.Bytes()[0] != 7 {
			t.Error("a buffer that was out has changed")
		}
		out.Release()
		start(t, pool, mib/2).expect(t, bufpool.ErrClosed)
		checkUse(t, pool, 0, 0)
		runtime.GC()
		clear(mem) // must not fault
	})
}

func TestADroppedPoolIsCollected(t *testing.T) {
	pool := weak.Make(bufpool.New(bufpool.Options{}))
	for pool.Value() != nil {
		runtime.GC()
	}
}

func TestOnlyNoClearShowsAnEarlierOwnersBytes(t *testing.T) {
	bufpool.EachMemory(t, func(t *testing.T, newPool bufpool.Maker) {
		for _, opts := range []bufpool.Options{{}, {Zero: true}, {Zero: true, NoClear: true}, {NoClear: true}} {
			opts.Budget = mib
			pool, _ := newPool(t, opts)
			shown := false
			// The last sizes join used pages to new ones.
			for _, n := range []int{100, 120, 128, mib, mib, mib / 2, mib, 1, mib / 2, 1, mib} {
				buf := mustGet(t, pool, n)
				shown = shown || bytes.Count(buf.Bytes(), []byte{0}) != n
				copy(buf.Bytes(), bytes.Repeat([]byte{1}, n))
				buf.Release()
			}
			if shown != (opts.NoClear && !opts.Zero) {
				t.Errorf("with %+v, shown is %t", opts, shown)
			}
		}
	})
}

func TestReuseOutlivesCollectionsAndAllocatesNothing(t *testing.T) {
	inBubbles(t, func(t *testing.T, newPool bufpool.Maker) {
		pool, _ := newPool(t, bufpool.Options{Budget: 64 * mib})
		round := func() {
			for _, n := range []int{1, 1000, 32 * kib, 8 * mib} {
				a, b, c := mustGet(t, pool, n), mustGet(t, pool, n), mustGet(t, pool, n)
				a.Release()
				b.Release()
				c.Release()
			}
		}
		round()
		round()
		idle := pool.Stats().Idle
		runtime.GC()
		runtime.GC()
		checkUse(t, pool, 0, idle)
		if n := testing.AllocsPerRun(50, round); n != 0 {
			t.Errorf("%v allocations", n)
		}
	})
}

func TestIdleMemoryGoesBackUnderPressure(t *testing.T) {
	inBubbles(t, func(t *testing.T, newPool bufpool.Maker) {
		pool, governor := newPool(t, bufpool.Options{Budget: 8 * mib})
		mustGet(t, pool, mib).Release()
		out := mustGet(t, pool, mib)
		mustGet(t, pool, 2*mib).Release()
		governor.Publish(headroom.State{Pressure: headroom.High, Observing: true})
		checkUse(t, pool, mib, 2*mib)
		governor.Publish(headroom.State{Pressure: headroom.High})
		checkUse(t, pool, mib, 0)
		out.Release()
		checkUse(t, pool, 0, 0)

		for _, buf := range start(t, pool, 128*kib, 128*kib, 128*kib).buffers {
			buf.Release()
		}
		checkUse(t, pool, 0, bufpool.KeptUnderPressure)

		out = mustGet(t, pool, 8*mib)
		small := start(t, pool, 1)
		out.Release()
		small.expect(t, nil).buffers[0].Release()
		checkUse(t, pool, 0, 64)

		governor.Publish(headroom.State{})
		mustGet(t, pool, mib).Release()
		checkUse(t, pool, 0, mib+64)
	})
}

func TestIdleMemoryGoesBackAfterAQuietSpell(t *testing.T) {
	inBubbles(t, func(t *testing.T, newPool bufpool.Maker) {
		pool, _ := newPool(t, bufpool.Options{Budget: 64 * mib})
		for _, buf := range start(t, pool, 100, 8*mib, 16*mib).buffers {
			buf.Release()
		}
		for range 12 {
			mustGet(t, pool, mib).Release()
			time.Sleep(bufpool.SweepInterval / 3)
		}
		checkUse(t, pool, 0, mib)

		out := mustGet(t, pool, mib)
		time.Sleep(3 * bufpool.SweepInterval)
		if pool.Sweeping() {
			t.Error("a timer runs with nothing idle")
		}
		out.Release()
		time.Sleep(3 * bufpool.SweepInterval)
		if checkUse(t, pool, 0, 0); pool.Sweeping() {
			t.Error("a timer runs in an empty pool")
		}
	})
}

func TestReleasesThatRaceCountOnce(t *testing.T) {
	bufpool.EachMemory(t, func(t *testing.T, newPool bufpool.Maker) {
		pool, _ := newPool(t, bufpool.Options{Budget: 64 * kib})
		for range 500 {
			var wg sync.WaitGroup
			buf := mustGet(t, pool, 64*kib)
			wg.Go(buf.Release)
			wg.Go(buf.Release)
			next, _ := pool.Get(t.Context(), 64*kib)
			wg.Wait()
			checkUse(t, pool, 64*kib, 0)
			next.Release()
		}
	})
}

package bufpool_test

import (
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/bufpool"
)

// following runs a test on a pool that follows a governor with a limit of 16 MiB and the given room.
func following(t *testing.T, room int64, test func(*testing.T, *bufpool.Pool, *bufpool.FakeGovernor)) {
	inBubbles(t, func(t *testing.T, newPool bufpool.Maker) {
		pool, governor := newPool(t, bufpool.Options{})
		governor.SetLimit(16 * mib)
		governor.SetRoom(room)
		test(t, pool, governor)
		if _, tickets := governor.Figures(); tickets != 0 {
			t.Errorf("%d tickets were not ended", tickets)
		}
	})
}

func TestAWaiterIsWokenByAReleaseOrByTheGovernor(t *testing.T) {
	following(t, mib, func(t *testing.T, pool *bufpool.Pool, governor *bufpool.FakeGovernor) {
		out := mustGet(t, pool, mib)
		first, second := start(t, pool, mib).expect(t, errWaiting), start(t, pool, mib)
		out.Release()
		first.expect(t, nil)
		second.expect(t, errWaiting)
		governor.SetRoom(mib)
		second.expect(t, nil)
		checkUse(t, pool, 2*mib, 0)
	})
}

func TestIdleMemoryDoesNotKeepAWaiterFromRoom(t *testing.T) {
	following(t, mib, func(t *testing.T, pool *bufpool.Pool, _ *bufpool.FakeGovernor) {
		mustGet(t, pool, mib).Release()
		start(t, pool, 2*mib).expect(t, errWaiting)
		checkUse(t, pool, 0, 0)
	})
}

func TestARefusalIsFinalOnlyWithNoBufferOut(t *testing.T) {
	following(t, mib, func(t *testing.T, pool *bufpool.Pool, governor *bufpool.FakeGovernor) {
		out := mustGet(t, pool, mib)
		waiter := start(t, pool, 2*mib)
		governor.Refuse(headroom.ErrNoRoom)
		waiter.expect(t, errWaiting)
		out.Release()
		waiter.expect(t, errWaiting)
		governor.Refuse(headroom.ErrNoRoom)
		waiter.expect(t, headroom.ErrNoRoom)
		start(t, pool, 17*mib).expect(t, headroom.ErrTooLarge)
	})
}

func TestASmallBufferThatIsOutKeepsNoHopelessWaiterWaiting(t *testing.T) {
	following(t, mib, func(t *testing.T, pool *bufpool.Pool, governor *bufpool.FakeGovernor) {
		mustGet(t, pool, 32*kib)
		governor.SetUse(12 * mib)
		waiter := start(t, pool, 6*mib)
		governor.Refuse(headroom.ErrNoRoom)
		waiter.expect(t, headroom.ErrNoRoom)
	})
}

func TestAFollowingPoolKeepsToHalfOfTheLimitWhileItsLineMoves(t *testing.T) {
	following(t, 100*mib, func(t *testing.T, pool *bufpool.Pool, _ *bufpool.FakeGovernor) {
		mustGet(t, pool, 12*mib).Release() // alone, it may be larger
		out := mustGet(t, pool, 6*mib)
		for range 5 {
			waiter := start(t, pool, 6*mib)
			time.Sleep(bufpool.StallTime / 2)
			waiter.expect(t, errWaiting)
			out.Release()
			out = waiter.expect(t, nil).buffers[0]
		}
		waiter := start(t, pool, 6*mib)
		time.Sleep(bufpool.StallTime)
		waiter.expect(t, nil)
		mustGet(t, pool, mib) // a program that keeps what it gets waits only once
	})
}

// A request with a reservation of its own is like the small one here: the governor would serve it.
func TestAStalledLineLetsPastWhomTheGovernorServes(t *testing.T) {
	following(t, mib, func(t *testing.T, pool *bufpool.Pool, _ *bufpool.FakeGovernor) {
		large, small := start(t, pool, 2*mib), start(t, pool, mib).expect(t, errWaiting)
		time.Sleep(bufpool.StallTime)
		small.expect(t, nil)
		large.expect(t, errWaiting).cancel()
	})
}

func TestAPoolFollowsAGovernorThatStartsLater(t *testing.T) {
	pool := bufpool.New(bufpool.Options{})
	defer pool.Close()
	mustGet(t, pool, mib).Release()
	if s := pool.Stats(); s.Budget != 0 {
		t.Errorf("with no governor: %+v", s)
	}

	stop, err := headroom.Start(headroom.Options{Limit: 900 * mib, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	buf, err := pool.Get(t.Context(), 2*mib)
	defer buf.Release()
	if s := pool.Stats(); err != nil || s.Budget == 0 || s.Budget > 450*mib {
		t.Errorf("%v, with %+v", err, s)
	}
	if _, err := pool.Get(t.Context(), 901*mib); !errors.Is(err, headroom.ErrTooLarge) {
		t.Error(err)
	}
}

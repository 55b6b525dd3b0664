package consumer

import (
	"bytes"
	"context"
	"errors"
	"runtime"
	"sort"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/bench/recipes/internal/squeeze"
)

// With this AckWait, a message that is dropped is not quietly made good by the broker.
const never = time.Hour

func TestAPauseLeavesTheMessagesWithTheBroker(t *testing.T) {
	b := newBroker(t, never)
	want := b.publishMany(200, small)
	release := squeeze.Fill(t, maxMessage/4)
	b.run()
	b.untilPaused()
	b.wantDeliveries(0)

	release()
	b.wantOutcomes(want)
	b.wantDeliveries(200)
}

func TestABacklogIsTakenOnlyAsFarAsItFits(t *testing.T) {
	const cost = squeeze.Limit / 4
	b := newBroker(t, never)
	want := b.publishMany(50, cost)
	finish, proceed := context.WithCancel(t.Context())
	defer proceed()
	b.worker.Handle = func(_ context.Context, msg jetstream.Msg) error {
		<-finish.Done()
		return b.record(msg, "handled")
	}
	b.run()
	b.untilPaused()
	if taken := b.info().Delivered.Consumer; taken == 0 || taken > squeeze.Limit/cost {
		t.Errorf("%d messages were taken, where three fit and one may wait", taken)
	}

	proceed()
	b.wantOutcomes(want)
	b.wantDeliveries(50)
}

// extensions counts how often its messages ask for more time.
type extensions struct {
	jetstream.Consumer
	count atomic.Int64
}

type countedMsg struct {
	jetstream.Msg
	count *atomic.Int64
}

func (e *extensions) Next(options ...jetstream.FetchOpt) (jetstream.Msg, error) {
	msg, err := e.Consumer.Next(options...)
	return countedMsg{msg, &e.count}, err
}

func (m countedMsg) InProgress() error {
	m.count.Add(1)
	return m.Msg.InProgress()
}

func TestAWaitLongerThanAckWaitMakesNoDuplicate(t *testing.T) {
	b := newBroker(t, 3*time.Second)
	queue := &extensions{Consumer: b.worker.Queue}
	b.worker.Queue = queue
	want := b.publishMany(1, squeeze.Limit/2)
	release := must(headroom.Reserve(t.Context(), squeeze.Limit/2))
	defer release()
	b.run()
	b.run() // would get the second delivery
	squeeze.Until(t, "AckWait has passed", func() bool { return queue.count.Load() > 5 })
	release()
	b.wantOutcomes(want)
	b.wantDeliveries(1)
}

func TestAMessageThatCanNeverFitIsSetAside(t *testing.T) {
	b := newBroker(t, never)
	b.publish("before", small)
	b.publish("huge", 2*squeeze.Limit)
	b.publish("after", small)
	b.run()
	b.wantOutcomes(map[string]string{"before": "handled", "huge": "aside", "after": "handled"})
	b.wantDeliveries(3)
}

func TestAMessageThatFindsNoRoomDoesNotBlockTheQueue(t *testing.T) {
	if testing.Short() {
		t.Skip("Reserve takes 10 seconds to give up")
	}
	b := newBroker(t, never)
	// The largest cost that is not too large, which cannot fit beside a cache.
	cache := bytes.Repeat([]byte{1}, 32<<20)
	defer runtime.KeepAlive(cache)
	squeeze.Until(t, "the cache is measured", func() bool { return headroom.Current().Use.Go >= int64(len(cache)) })
	tooLarge := sort.Search(squeeze.Limit, func(cost int) bool {
		release, err := headroom.TryReserve(t.Context(), int64(cost))
		release()
		return errors.Is(err, headroom.ErrTooLarge)
	})
	b.publish("large", int64(tooLarge)-8<<20)
	b.publish("after", small)
	b.worker.Tries = 1
	b.worker.SetAside = func(_ context.Context, msg jetstream.Msg, reason error) error {
		if !errors.Is(reason, headroom.ErrNoRoom) {
			t.Errorf("set aside for %v", reason)
		}
		return b.record(msg, "aside")
	}
	b.run()
	b.wantOutcomes(map[string]string{"large": "aside", "after": "handled"})
}

func TestFailuresLoseNothing(t *testing.T) {
	b := newBroker(t, never)
	b.publish("flaky", small)
	b.publish("poison", small)
	b.worker.Handle = func(_ context.Context, msg jetstream.Msg) error {
		if string(msg.Data()) == "poison" || must(msg.Metadata()).NumDelivered == 1 {
			return errors.New("the handler failed")
		}
		return b.record(msg, "handled")
	}
	b.worker.SetAside = func(_ context.Context, msg jetstream.Msg, _ error) error {
		if must(msg.Metadata()).NumDelivered == b.worker.Tries {
			return errors.New("the store failed")
		}
		return b.record(msg, "aside")
	}
	b.run()
	b.wantOutcomes(map[string]string{"flaky": "handled", "poison": "aside"})
	b.wantDeliveries(2 + b.worker.Tries + 1)
}

func TestStoppingFinishesWhatBeganAndHandsBackWhatWaits(t *testing.T) {
	b := newBroker(t, never)
	want := b.publishMany(2, squeeze.Limit/2)
	finish, proceed := context.WithCancel(t.Context())
	defer proceed()
	b.worker.Handle = func(ctx context.Context, msg jetstream.Msg) error {
		<-finish.Done()
		return errors.Join(ctx.Err(), b.record(msg, "handled"))
	}
	stop := b.run()
	b.untilPaused()
	b.wantDeliveries(2)
	stopped := make(chan uint64, 1)
	go func() {
		stop()
		stopped <- b.info().AckFloor.Stream
	}()
	// Another consumer can have the second message while the first is still being handled.
	handedBack := must(b.worker.Queue.Next())
	b.record(handedBack, "handled")
	if err := handedBack.DoubleAck(t.Context()); err != nil {
		t.Error(err)
	}
	proceed()
	if acknowledged := <-stopped; acknowledged != 2 {
		t.Error("Run returned before the first message was acknowledged")
	}
	b.wantOutcomes(want)
	b.wantDeliveries(3)
}

func TestStoppingDuringAPauseTakesNothing(t *testing.T) {
	b := newBroker(t, never)
	b.publishMany(3, small)
	squeeze.Fill(t, maxMessage/4)
	stop := b.run()
	b.untilPaused()
	stop()
	b.wantDeliveries(0)
}

func TestALostBrokerEndsRun(t *testing.T) {
	b := newBroker(t, never)
	b.js.Conn().Close()
	if err := b.worker.Run(t.Context()); err == nil {
		t.Error("Run returned no error")
	}
}

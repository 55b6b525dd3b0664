package consumer

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/bench/recipes/internal/squeeze"
)

func TestAPauseLeavesTheMessagesWithTheBroker(t *testing.T) {
	b := newBroker(t)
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
	b := newBroker(t)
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

// hastyQueue tells the worker of a short AckWait, and counts how often its messages ask for more time. The broker keeps
// its long one, so that a slow machine makes no duplicate.
type hastyQueue struct {
	jetstream.Consumer
	ackWait    time.Duration
	extensions atomic.Int64
}

func (q *hastyQueue) CachedInfo() *jetstream.ConsumerInfo {
	return &jetstream.ConsumerInfo{Config: jetstream.ConsumerConfig{AckWait: q.ackWait}}
}

func (q *hastyQueue) Next(options ...jetstream.FetchOpt) (jetstream.Msg, error) {
	msg, err := q.Consumer.Next(options...)
	return countedMsg{msg, &q.extensions}, err
}

type countedMsg struct {
	jetstream.Msg
	extensions *atomic.Int64
}

func (m countedMsg) InProgress() error {
	m.extensions.Add(1)
	return nil
}

func TestAMessageIsExtendedWhileItWaitsAndWhileItIsHandled(t *testing.T) {
	b := newBroker(t)
	queue := &hastyQueue{Consumer: b.worker.Queue, ackWait: 8 * time.Millisecond}
	b.worker.Queue = queue
	untilExtended := func() {
		before := queue.extensions.Load()
		squeeze.Until(t, "the message is extended", func() bool { return queue.extensions.Load() > before+2 })
	}
	finish, proceed := context.WithCancel(t.Context())
	defer proceed()
	handling := make(chan struct{})
	b.worker.Handle = func(_ context.Context, msg jetstream.Msg) error {
		close(handling)
		<-finish.Done()
		return b.record(msg, "handled")
	}
	want := b.publishMany(1, squeeze.Limit/2)
	release := must(headroom.Reserve(t.Context(), squeeze.Limit/2))
	defer release()
	b.run()
	untilExtended()
	release()
	<-handling
	untilExtended()
	proceed()
	b.wantOutcomes(want)
}

func TestExtensionsComeWellWithinAckWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		queue := &hastyQueue{ackWait: 30 * time.Second}
		defer Worker{Queue: queue}.extend(countedMsg{extensions: &queue.extensions})()
		for range 10 {
			if time.Sleep(queue.ackWait / 2); queue.extensions.Swap(0) == 0 {
				t.Fatal("half of AckWait passed with no extension")
			}
		}
	})
}

// quietQueue lets its first fetch run out, as on a queue that has been empty for a while.
type quietQueue struct {
	patientQueue
	ranOut atomic.Bool
}

func (q *quietQueue) Next(options ...jetstream.FetchOpt) (jetstream.Msg, error) {
	if q.ranOut.Load() {
		return q.patientQueue.Next()
	}
	defer q.ranOut.Store(true)
	return q.Consumer.Next(append(options, jetstream.FetchMaxWait(time.Millisecond))...)
}

func TestAnEmptyQueueDoesNotEndRun(t *testing.T) {
	b := newBroker(t)
	queue := &quietQueue{patientQueue: b.worker.Queue.(patientQueue)}
	b.worker.Queue = queue
	b.run()
	squeeze.Until(t, "a fetch runs out", queue.ranOut.Load)
	b.wantOutcomes(b.publishMany(1, small))
}

func TestAMessageThatCanNeverFitIsSetAside(t *testing.T) {
	b := newBroker(t)
	b.publish("before", small)
	b.publish("huge", 2*squeeze.Limit)
	b.publish("after", small)
	b.run()
	b.wantOutcomes(map[string]string{"before": "handled", "huge": "aside", "after": "handled"})
	b.wantDeliveries(3)
}

func TestAMessageThatGetsNoMemoryIsTriedAgainAndThenSetAside(t *testing.T) {
	b := newBroker(t)
	// Reserve takes 10 seconds to give up, so its refusal is passed in here, and a negative cost stands in for it in Run.
	b.publish("large", small)
	for range b.worker.Tries {
		_ = b.worker.settle(t.Context(), must(b.worker.Queue.Next()), headroom.ErrNoRoom) // the outcomes tell
	}
	b.publish("negative", -1)
	b.publish("after", small)
	b.run()
	b.wantOutcomes(map[string]string{"large": "aside", "negative": "aside", "after": "handled"})
	b.wantDeliveries(2*b.worker.Tries + 1)
}

func TestFailuresLoseNothing(t *testing.T) {
	b := newBroker(t)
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
	b := newBroker(t)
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
	b := newBroker(t)
	b.publishMany(3, small)
	squeeze.Fill(t, maxMessage/4)
	stop := b.run()
	b.untilPaused()
	stop()
	b.wantDeliveries(0)
}

func TestALostBrokerEndsRun(t *testing.T) {
	b := newBroker(t)
	b.js.Conn().Close()
	if err := b.worker.Run(t.Context()); err == nil {
		t.Error("Run returned no error")
	}
}

// Package consumer is a recipe: a NATS JetStream consumer that stops fetching while memory is short.
package consumer

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/headroom/headroom"
)

// Worker handles as many messages at once as fit in memory.
type Worker struct {
	Queue      jetstream.Consumer // a pull consumer with explicit acks and no MaxDeliver
	MaxMessage int64              // the server's max_payload
	Tries      uint64             // deliveries before a message that keeps failing is set aside
	RetryDelay time.Duration

	Cost     func(jetstream.Msg) int64 // the bytes that Handle will need
	Handle   func(context.Context, jetstream.Msg) error
	SetAside func(ctx context.Context, msg jetstream.Msg, reason error) error // store it somewhere durable
}

// Run consumes until ctx ends or a fetch fails. It returns once the messages that it started on are done.
func (w Worker) Run(ctx context.Context) error {
	var running sync.WaitGroup
	defer running.Wait()
	for ctx.Err() == nil {
		msg, err := w.fetch(ctx)
		if err != nil {
			if errors.Is(err, headroom.ErrNoRoom) || errors.Is(err, nats.ErrTimeout) || ctx.Err() != nil {
				continue // still paused, nothing queued, or stopping
			}
			return err
		}
		stopExtending := w.extend(msg)
		// Nothing more is fetched until this message fits.
		release, err := headroom.Reserve(ctx, w.Cost(msg))
		if ctx.Err() != nil {
			release()
			stopExtending()
			return msg.Nak() // for another consumer, at once
		}
		running.Go(func() {
			defer release()
			defer stopExtending()
			if err := w.settle(context.WithoutCancel(ctx), msg, err); err != nil {
				slog.Warn("a message will be delivered again", "subject", msg.Subject(), "error", err)
			}
		})
	}
	return nil
}

// fetch waits for room first, so that during a pause the messages stay with the broker.
func (w Worker) fetch(ctx context.Context) (jetstream.Msg, error) {
	release, err := headroom.Reserve(ctx, w.MaxMessage)
	if err != nil {
		return nil, err
	}
	defer release()
	// A short wait and not ctx: a fetch that is cancelled may drop a message that is on its way.
	return w.Queue.Next(jetstream.FetchMaxWait(time.Second))
}

// settle handles the message, unless err says that it got no memory, and tells the broker the outcome.
func (w Worker) settle(ctx context.Context, msg jetstream.Msg, err error) error {
	if err == nil {
		err = w.Handle(ctx, msg)
	}
	if err != nil {
		if meta, _ := msg.Metadata(); errors.Is(err, headroom.ErrTooLarge) || meta != nil && meta.NumDelivered >= w.Tries {
			err = w.SetAside(ctx, msg, err)
		}
	}
	if err != nil {
		return errors.Join(err, msg.NakWithDelay(w.RetryDelay))
	}
	return msg.DoubleAck(ctx)
}

// extend keeps the broker from delivering a message again while it waits or is being handled.
func (w Worker) extend(msg jetstream.Msg) (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	tick := time.Tick(w.Queue.CachedInfo().Config.AckWait / 4)
	go func() {
		for {
			select {
			case <-tick:
				msg.InProgress()
			case <-ctx.Done():
				return
			}
		}
	}()
	return stop
}

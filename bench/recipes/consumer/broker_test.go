package consumer

import (
	"context"
	"maps"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/bench/recipes/internal/squeeze"
)

const (
	// Larger than a real message, so that the process's own memory cannot move by as much during a test.
	maxMessage = 128 << 20
	small      = 1 << 20

	// As the AckWait, this keeps the broker from quietly making good a message that was dropped.
	never = time.Hour
)

// broker is a real NATS server in this process, with no port, and a worker that records what it does.
type broker struct {
	t      *testing.T
	js     jetstream.JetStream
	worker Worker

	mu       sync.Mutex
	outcomes map[string]string // by message: "handled" or "aside", once for each time
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// patientQueue fetches until the test ends. The recipe's short wait would drop a message on a machine that stalls,
// and add a second to each test.
type patientQueue struct {
	jetstream.Consumer
	ctx context.Context
}

func (q patientQueue) Next(...jetstream.FetchOpt) (jetstream.Msg, error) {
	ctx, cancel := context.WithTimeout(q.ctx, never)
	defer cancel()
	return q.Consumer.Next(jetstream.FetchContext(ctx), jetstream.FetchHeartbeat(never/4))
}

func newBroker(t *testing.T) *broker {
	squeeze.Start(t)
	s := must(server.NewServer(&server.Options{DontListen: true, NoSigs: true, JetStream: true, StoreDir: t.TempDir()}))
	s.Start()
	t.Cleanup(func() {
		s.Shutdown()
		s.WaitForShutdown()
	})
	if !s.ReadyForConnections(time.Minute) {
		t.Fatal("the broker did not start")
	}
	conn := must(nats.Connect("", nats.InProcessServer(s), nats.Timeout(time.Minute)))
	t.Cleanup(conn.Close)

	b := &broker{t: t, js: must(jetstream.New(conn, jetstream.WithDefaultTimeout(time.Minute))), outcomes: map[string]string{}}
	stream := must(b.js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "jobs", Storage: jetstream.MemoryStorage}))
	queue := must(stream.CreateConsumer(t.Context(), jetstream.ConsumerConfig{Durable: "worker", AckWait: never}))
	b.worker = Worker{
		Queue:      patientQueue{queue, t.Context()},
		MaxMessage: maxMessage, Tries: 3, RetryDelay: time.Millisecond,
		Cost:     func(msg jetstream.Msg) int64 { return must(strconv.ParseInt(msg.Headers().Get("Cost"), 10, 64)) },
		Handle:   func(_ context.Context, msg jetstream.Msg) error { return b.record(msg, "handled") },
		SetAside: func(_ context.Context, msg jetstream.Msg, _ error) error { return b.record(msg, "aside") },
	}
	return b
}

func (b *broker) record(msg jetstream.Msg, outcome string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.outcomes[string(msg.Data())] += outcome
	return nil
}

func (b *broker) publish(name string, cost int64) {
	header := nats.Header{"Cost": {strconv.FormatInt(cost, 10)}}
	must(b.js.PublishMsg(b.t.Context(), &nats.Msg{Subject: "jobs", Data: []byte(name), Header: header}))
}

// publishMany returns the outcomes of handling each message once.
func (b *broker) publishMany(count int, cost int64) map[string]string {
	want := map[string]string{}
	for i := range count {
		b.publish(strconv.Itoa(i), cost)
		want[strconv.Itoa(i)] = "handled"
	}
	return want
}

// run starts the worker. stop returns when Run has.
func (b *broker) run() (stop func()) {
	ctx, cancel := context.WithCancel(b.t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := b.worker.Run(ctx); err != nil {
			b.t.Error(err)
		}
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	b.t.Cleanup(stop)
	return stop
}

// info is the broker's own view. It takes a new handle, since Info would write to the worker's.
func (b *broker) info() *jetstream.ConsumerInfo {
	return must(b.js.Consumer(b.t.Context(), "jobs", "worker")).CachedInfo()
}

func (b *broker) untilPaused() {
	b.t.Helper()
	squeeze.Until(b.t, "the worker waits for memory", func() bool { return headroom.Current().Work.Waiting == 1 })
}

func (b *broker) wantDeliveries(want uint64) {
	b.t.Helper()
	if got := b.info().Delivered.Consumer; got != want {
		b.t.Errorf("the broker made %d deliveries, want %d", got, want)
	}
}

// wantOutcomes waits until the broker has every message acknowledged.
func (b *broker) wantOutcomes(want map[string]string) {
	b.t.Helper()
	squeeze.Until(b.t, "the queue is empty", func() bool {
		info := b.info()
		return info.NumPending == 0 && info.NumAckPending == 0 && info.AckFloor.Stream >= uint64(len(want))
	})
	b.mu.Lock()
	defer b.mu.Unlock()
	if !maps.Equal(b.outcomes, want) {
		b.t.Errorf("got %v, want %v", b.outcomes, want)
	}
}

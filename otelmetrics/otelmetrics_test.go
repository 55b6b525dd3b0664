package otelmetrics

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/metric/noop"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/bufpool"
	"github.com/headroom/headroom/internal/metricset"
)

// These stand in for the SDK, which would raise users' versions even if only a test required it.
type (
	provider struct {
		noop.MeterProvider
		meter *meter
	}
	meter struct {
		noop.Meter
		callback   metric.Callback
		registered []metric.Observable
	}
	observer struct {
		noop.Observer
		lines []string
	}

	title   string
	counter struct {
		noop.Int64ObservableCounter
		title
	}
	upDown struct {
		noop.Int64ObservableUpDownCounter
		title
	}
	gauge struct {
		noop.Int64ObservableGauge
		title
	}
	share struct {
		noop.Float64ObservableGauge
		title
	}
)

func (t title) String() string { return string(t) }

func (p provider) Meter(string, ...metric.MeterOption) metric.Meter { return p.meter }

func (*meter) Int64ObservableCounter(name string, opts ...metric.Int64ObservableCounterOption) (metric.Int64ObservableCounter, error) {
	return counter{title: title(name + " counter " + metric.NewInt64ObservableCounterConfig(opts...).Unit())}, nil
}

func (*meter) Int64ObservableUpDownCounter(name string, opts ...metric.Int64ObservableUpDownCounterOption) (metric.Int64ObservableUpDownCounter, error) {
	return upDown{title: title(name + " updown " + metric.NewInt64ObservableUpDownCounterConfig(opts...).Unit())}, nil
}

func (*meter) Int64ObservableGauge(name string, opts ...metric.Int64ObservableGaugeOption) (metric.Int64ObservableGauge, error) {
	return gauge{title: title(name + " gauge " + metric.NewInt64ObservableGaugeConfig(opts...).Unit())}, nil
}

func (*meter) Float64ObservableGauge(name string, opts ...metric.Float64ObservableGaugeOption) (metric.Float64ObservableGauge, error) {
	return share{title: title(name + " gauge " + metric.NewFloat64ObservableGaugeConfig(opts...).Unit())}, nil
}

func (m *meter) RegisterCallback(f metric.Callback, instruments ...metric.Observable) (metric.Registration, error) {
	m.callback, m.registered = f, instruments
	return noop.Registration{}, nil
}

func (o *observer) ObserveInt64(instrument metric.Int64Observable, value int64, opts ...metric.ObserveOption) {
	o.note(instrument, value, opts)
}

func (o *observer) ObserveFloat64(instrument metric.Float64Observable, value float64, opts ...metric.ObserveOption) {
	o.note(instrument, value, opts)
}

func (o *observer) note(instrument metric.Observable, value any, opts []metric.ObserveOption) {
	set := metric.NewObserveConfig(opts).Attributes()
	o.lines = append(o.lines, fmt.Sprintf("%v [%s] %v", instrument, set.Encoded(attribute.DefaultEncoder()), value))
}

func collect(t *testing.T, opts Options) []string {
	t.Helper()
	m, o := new(meter), new(observer)
	if _, err := Register(provider{meter: m}, opts); err != nil {
		t.Fatal(err)
	}
	if err := m.callback(t.Context(), o); err != nil || len(m.registered) != len(metricset.All) {
		t.Fatalf("%d instruments are registered, and the error is %v", len(m.registered), err)
	}
	return o.lines
}

func TestInstrumentsOfAGovernedProgram(t *testing.T) {
	t.Setenv("HEADROOM", "force")
	t.Setenv("HEADROOM_LOG", "off")
	runtime.GC() // for a live heap
	stop, err := headroom.Start(headroom.Options{Limit: 512 << 20})
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	pool := bufpool.New(bufpool.Options{Budget: 1 << 20})
	defer pool.Close()

	lines := collect(t, Options{Pools: map[string]*bufpool.Pool{"uploads": pool}})
	for _, want := range []string{
		"headroom.memory.limit updown By [headroom.memory.source=",
		"headroom.memory.usage updown By [headroom.memory.kind=go] ",
		"headroom.memory.utilization gauge 1 [] 0.",
		"headroom.pressure.level gauge {level} [] ",
		"headroom.work.refused counter {request} [] 0",
		"headroom.pool.memory.limit updown By [headroom.pool.name=uploads] 1048576",
		"headroom.pool.memory.usage updown By [headroom.pool.name=uploads,headroom.pool.state=idle] 0",
	} {
		if !slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, want) }) {
			t.Errorf("no %q in:\n%s", want, strings.Join(lines, "\n"))
		}
	}
}

func TestWithNoGovernorThereIsOneMetric(t *testing.T) {
	if lines := collect(t, Options{}); !slices.Equal(lines, []string{"headroom.governor.running updown {governor} [] 0"}) {
		t.Error(lines)
	}
}

func TestMistakesAreErrors(t *testing.T) {
	if _, err := Register(nil, Options{}); err == nil {
		t.Error("a nil provider is accepted")
	}
	if _, err := Register(noop.NewMeterProvider(), Options{Pools: map[string]*bufpool.Pool{"uploads": nil}}); err == nil {
		t.Error("a nil pool is accepted")
	}
}

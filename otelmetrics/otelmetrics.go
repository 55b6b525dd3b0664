// Package otelmetrics gives OpenTelemetry the governor's figures and those of buffer pools.
//
// It uses only the metric API, and no global provider. While no governor runs, headroom.governor.running is 0 and the
// governor's other instruments observe nothing. docs/metrics.md lists them, with alerts and a dashboard.
package otelmetrics

import (
	"context"
	"errors"
	"fmt"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/headroom/headroom/bufpool"
	"github.com/headroom/headroom/internal/metricset"
)

const scope = "github.com/headroom/headroom/otelmetrics"

// Options configure a registration. The zero Options gives the governor's metrics alone.
type Options struct {
	// Pools are reported too, each with its key as the attribute "headroom.pool.name".
	// Later changes to the map have no effect.
	Pools map[string]*bufpool.Pool
}

// Register has provider observe the governor's last measurement, until the registration is unregistered.
// Register once with each provider: a second registration is added to the first, and doubles the figures.
// A nil pool, or a name that is empty or not UTF-8, is an error.
func Register(provider metric.MeterProvider, opts Options) (metric.Registration, error) {
	if provider == nil {
		return nil, errors.New("otelmetrics: the provider is nil: pass your own, or otel.GetMeterProvider()")
	}
	reader, err := metricset.NewReader(opts.Pools)
	if err != nil {
		return nil, fmt.Errorf("otelmetrics: %w", err)
	}
	meter := provider.Meter(scope)
	var all []metric.Observable
	instruments := map[*metricset.Metric]metric.Observable{}
	for _, m := range metricset.All {
		instrument, err := newInstrument(meter, m)
		if err != nil {
			return nil, fmt.Errorf("otelmetrics: creating %s: %w", m.Name, err)
		}
		all, instruments[m] = append(all, instrument), instrument
	}
	return meter.RegisterCallback(func(_ context.Context, observer metric.Observer) error {
		reader.Read(func(m *metricset.Metric, value float64, labels ...string) {
			if m.IsWhole() {
				observer.ObserveInt64(instruments[m].(metric.Int64Observable), int64(value), attributes(m, labels))
			} else {
				observer.ObserveFloat64(instruments[m].(metric.Float64Observable), value, attributes(m, labels))
			}
		})
		return nil
	}, all...)
}

func newInstrument(meter metric.Meter, m *metricset.Metric) (metric.Observable, error) {
	unit, help := metric.WithUnit(m.Unit), metric.WithDescription(m.Help)
	switch {
	case !m.IsWhole():
		return meter.Float64ObservableGauge(m.Name, unit, help)
	case m.Kind == metricset.Counter:
		return meter.Int64ObservableCounter(m.Name, unit, help)
	case m.Kind == metricset.Sum:
		return meter.Int64ObservableUpDownCounter(m.Name, unit, help)
	}
	return meter.Int64ObservableGauge(m.Name, unit, help)
}

func attributes(m *metricset.Metric, values []string) metric.ObserveOption {
	pairs := make([]attribute.KeyValue, len(values))
	for i, value := range values {
		pairs[i] = attribute.String(m.Labels[i].OTel, value)
	}
	return metric.WithAttributes(pairs...)
}

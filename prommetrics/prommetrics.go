// Package prommetrics gives Prometheus the governor's figures and those of buffer pools.
//
// It registers nothing and starts nothing by itself. While no governor runs, headroom_governor_running is 0 and the
// governor's other metrics are absent. docs/metrics.md lists them, with alerts and a dashboard.
package prommetrics

import (
	"fmt"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/headroom/headroom/bufpool"
	"github.com/headroom/headroom/internal/metricset"
)

// Options configure a collector. The zero Options gives the governor's metrics alone.
type Options struct {
	// Pools are reported too, each with its key as the label "pool". Later changes to the map have no effect.
	Pools map[string]*bufpool.Pool
}

// NewCollector returns a collector of the governor's last measurement. A registry takes one such collector.
// A nil pool, or a name that is empty or not UTF-8, makes its registration fail.
func NewCollector(opts Options) prometheus.Collector {
	reader, err := metricset.NewReader(opts.Pools)
	c := &collector{reader: reader, err: err, descs: map[*metricset.Metric]*prometheus.Desc{}}
	for _, m := range metricset.All {
		var labels []string
		for _, label := range m.Labels {
			labels = append(labels, label.Prometheus)
		}
		c.descs[m] = prometheus.NewDesc(m.PrometheusName(), m.Help, labels, nil)
	}
	return c
}

type collector struct {
	reader metricset.Reader
	err    error
	descs  map[*metricset.Metric]*prometheus.Desc
}

func (c *collector) Describe(descs chan<- *prometheus.Desc) {
	if c.err != nil {
		descs <- prometheus.NewInvalidDesc(fmt.Errorf("prommetrics: %w", c.err))
		return
	}
	for _, m := range metricset.All {
		descs <- c.descs[m]
	}
}

func (c *collector) Collect(metrics chan<- prometheus.Metric) {
	c.reader.Read(func(m *metricset.Metric, value float64, labels ...string) {
		kind := prometheus.GaugeValue
		if m.Kind == metricset.Counter {
			kind = prometheus.CounterValue
		}
		metric, err := prometheus.NewConstMetric(c.descs[m], kind, value, labels...)
		if err != nil {
			metric = prometheus.NewInvalidMetric(c.descs[m], err)
		}
		metrics <- metric
	})
}

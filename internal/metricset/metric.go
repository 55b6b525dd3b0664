// Package metricset is the one list of headroom's metrics: their names, and how each is read.
// prommetrics and otelmetrics export it, and the doctor reads it back.
package metricset

import "strings"

// A Kind says how a metric's values combine.
type Kind int

// The kinds of metric. Prometheus calls the first two gauges.
const (
	Gauge   Kind = iota // a sum over processes means nothing
	Sum                 // it rises and falls, and adds up
	Counter             // it only rises
)

// A Metric is named by OpenTelemetry's conventions, and its name in Prometheus follows from that.
type Metric struct {
	Name   string
	Kind   Kind
	Unit   string // in UCUM
	Help   string
	Labels []Label
}

// A Label has two names, since OpenTelemetry's attributes have a namespace and Prometheus's labels have none.
type Label struct{ Prometheus, OTel string }

var unitSuffixes = map[string]string{"By": "_bytes", "1": "_ratio", "%": "_percent"}

// PrometheusName is what OpenTelemetry's own exporter makes of the name, so that one dashboard serves both.
func (m *Metric) PrometheusName() string {
	name := strings.ReplaceAll(m.Name, ".", "_") + unitSuffixes[m.Unit]
	if m.Kind == Counter {
		name += "_total"
	}
	return name
}

// IsWhole reports whether every value is an integer.
func (m *Metric) IsWhole() bool { return m.Unit != "1" }

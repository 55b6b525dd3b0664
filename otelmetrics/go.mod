module github.com/headroom/headroom/otelmetrics

go 1.26.0

require (
	github.com/headroom/headroom v0.0.0-20270102180333-076dcbf485e9
	go.opentelemetry.io/otel v1.16.0
	go.opentelemetry.io/otel/metric v1.16.0
)

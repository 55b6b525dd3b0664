module github.com/headroom/headroom/otelmetrics

go 1.26.0

require (
	github.com/headroom/headroom v0.0.0-20270104110154-8585ec254e25
	go.opentelemetry.io/otel v1.16.0
	go.opentelemetry.io/otel/metric v1.16.0
)

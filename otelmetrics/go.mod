module github.com/headroom/headroom/otelmetrics

go 1.26.0

require (
	github.com/headroom/headroom v0.0.0-20270104115019-d7d55208cb6f
	go.opentelemetry.io/otel v1.16.0
	go.opentelemetry.io/otel/metric v1.16.0
)

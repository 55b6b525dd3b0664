module github.com/headroom/headroom

go 1.26.0

require (
	github.com/creack/pty v1.1.11
	github.com/google/pprof v0.0.0-20240227163752-401108e1b7e7
	github.com/klauspost/compress v1.15.9
	github.com/prometheus/client_golang v1.19.1
	github.com/rogpeppe/go-internal v1.14.1
	github.com/spf13/cobra v1.7.0
	github.com/tsenart/vegeta/v12 v12.8.4
	go.opentelemetry.io/otel v1.16.0
	go.opentelemetry.io/otel/metric v1.16.0
	golang.org/x/net v0.43.0
	golang.org/x/sys v0.35.0
	pgregory.net/rapid v1.1.0
)

require (
	github.com/beorn7/perks v1.0.1 // indirect
	github.com/cespare/xxhash/v2 v2.2.0 // indirect
	github.com/prometheus/client_model v0.5.0 // indirect
	github.com/prometheus/common v0.48.0 // indirect
	github.com/prometheus/procfs v0.12.0 // indirect
	google.golang.org/protobuf v1.33.0 // indirect
)

require (
	github.com/influxdata/tdigest v0.0.1 // indirect
	github.com/josharian/intern v1.0.0 // indirect
	github.com/mailru/easyjson v0.7.7 // indirect
	golang.org/x/term v0.34.0
	golang.org/x/text v0.28.0
)

require (
	github.com/inconshreveable/mousetrap v1.1.0 // indirect
	github.com/spf13/pflag v1.0.5
	golang.org/x/exp v0.0.0-20250819193227-8b4c13bb791b
	golang.org/x/tools v0.36.0 // indirect
)

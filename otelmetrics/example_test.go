package otelmetrics_test

import (
	"fmt"
	"log"

	"go.opentelemetry.io/otel/metric/noop"

	"github.com/headroom/headroom/bufpool"
	"github.com/headroom/headroom/otelmetrics"
)

func Example() {
	uploads := bufpool.New(bufpool.Options{Budget: 64 << 20})
	defer uploads.Close()
	provider := noop.NewMeterProvider() // in a program, the SDK's or otel.GetMeterProvider()

	registration, err := otelmetrics.Register(provider, otelmetrics.Options{
		Pools: map[string]*bufpool.Pool{"uploads": uploads},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer registration.Unregister()

	fmt.Println("registered")
	// Output: registered
}

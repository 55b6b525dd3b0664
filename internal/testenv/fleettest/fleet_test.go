package fleettest

import (
	"os"
	"time"
)

func ExampleFleet() {
	fleet := Fleet{End: time.Unix(1700000120, 0), Span: 2 * time.Minute, Interval: time.Minute}
	fleet.Add(`requests_total{pod="a"}`, time.Second, 0, Counter(2))
	fleet.write(os.Stdout, 0, time.Hour)
	// Output:
	// requests_total{pod="a"} 120 1700000060
	// requests_total{pod="a"} 240 1700000120
	// # EOF
}

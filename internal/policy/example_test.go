package policy_test

import (
	"fmt"

	"github.com/headroom/headroom/internal/policy"
)

// Of 1,000 MiB, 300 are outside Go and 50 are the reserve.
func ExampleStep() {
	const mib = 1 << 20
	_, decision := policy.Step(policy.State{}, policy.Config{}, policy.Sample{
		Limit: 1000 * mib, Use: 400 * mib, Own: 100 * mib, GoResident: 100 * mib,
		Go: policy.Runtime{Mapped: 100 * mib, Objects: 95 * mib, Live: 50 * mib},
	})
	fmt.Println(decision.Settings.MemoryLimit/mib, "MiB")
	// Output: 650 MiB
}

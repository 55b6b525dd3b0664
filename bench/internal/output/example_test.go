package output_test

import (
	"os"

	"github.com/headroom/headroom/bench/internal/output"
	"github.com/headroom/headroom/bench/internal/trial"
)

func ExampleTables() {
	w := output.NewTables(os.Stdout, output.Host{Go: "go1.26.0", Arch: "amd64", Cores: 2})
	w.Header("Peer", "CPU s")
	w.Row("default", output.Figure(trial.Summarise([]float64{4.5, 5, 5.5}), 1))
	w.Flush()
	// Output:
	// go1.26.0, amd64, 2 cores.
	//
	// | Peer    | CPU s    |
	// | ---     | ---      |
	// | default | 5.0 ±10% |
}

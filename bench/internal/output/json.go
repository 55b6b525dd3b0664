// Package output prints the benchmarks' results, as Markdown tables or JSON.
package output

import (
	"encoding/json"
	"io"
	"runtime"

	"github.com/headroom/headroom/bench/internal/target"
	"github.com/headroom/headroom/bench/internal/trial"
)

// Results are what a command prints under -json, and what bench/publish reads.
type Results struct {
	Host     Host             `json:"host"`
	Series   []trial.Series   `json:"series,omitempty"`
	Smallest []trial.Search   `json:"smallest,omitempty"`
	Targets  []target.Verdict `json:"targets"`
}

// A Host is what the figures were measured on.
type Host struct {
	Go    string `json:"go"`
	Arch  string `json:"arch"`
	Cores int    `json:"cores"`
}

// ThisHost describes the machine that is running.
func ThisHost() Host {
	return Host{Go: runtime.Version(), Arch: runtime.GOARCH, Cores: runtime.NumCPU()}
}

// JSON prints results, indented.
func JSON(out io.Writer, results any) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(results)
}

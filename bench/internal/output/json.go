// Package output prints the benchmarks' results, as Markdown tables or JSON.
package output

import (
	"encoding/json"
	"io"
	"runtime"
)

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

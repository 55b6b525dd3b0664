package main

import (
	"encoding/json"
	"io"
	"runtime"

	"github.com/headroom/headroom/bench/internal/target"
	"github.com/headroom/headroom/bench/internal/trial"
)

type results struct {
	Host     host             `json:"host"`
	Series   []trial.Series   `json:"series,omitempty"`
	Smallest []trial.Search   `json:"smallest,omitempty"`
	Targets  []target.Verdict `json:"targets"`
}

type host struct {
	Go    string `json:"go"`
	Arch  string `json:"arch"`
	Cores int    `json:"cores"`
}

func thisHost() host {
	return host{Go: runtime.Version(), Arch: runtime.GOARCH, Cores: runtime.NumCPU()}
}

func (r results) writeJSON(out io.Writer) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

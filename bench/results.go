package main

import (
	"github.com/headroom/headroom/bench/internal/output"
	"github.com/headroom/headroom/bench/internal/target"
	"github.com/headroom/headroom/bench/internal/trial"
)

type results struct {
	Host     output.Host      `json:"host"`
	Series   []trial.Series   `json:"series,omitempty"`
	Smallest []trial.Search   `json:"smallest,omitempty"`
	Targets  []target.Verdict `json:"targets"`
}

package main

import (
	"path/filepath"

	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/bench/internal/workload"
	"github.com/headroom/headroom/internal/testenv"
	"github.com/headroom/headroom/internal/testenv/harness"
)

// workloads return a static program and its arguments. Each runs for under a second, and links no governor or starts none.
var workloads = map[string]func(goRoot string) ([]string, error){
	"gofmt": func(goRoot string) ([]string, error) {
		binary, err := testenv.Build("cmd/gofmt")
		return []string{binary, "-l", filepath.Join(goRoot, "src/cmd/compile/internal/ssa")}, err
	},
	"types": func(goRoot string) ([]string, error) {
		binary, err := testenv.Build(harness.Module + "/bench/tune/typecheck")
		return []string{binary, goRoot, "go/types", "go/parser"}, err
	},
	"import": func(string) ([]string, error) {
		binary, err := testenv.Build(harness.Module + "/bench/subject")
		return []string{binary, workload.Job{Workload: "import", Peer: peer.Default, Scale: 0.35}.Arg()}, err
	},
}

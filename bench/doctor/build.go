package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const module = "github.com/headroom/headroom"

// A program is a main package, and how to build it.
type program struct {
	pkg  string // under the module
	tags string
	cgo  bool
}

// build makes a static binary in dir. With witnessed it has the witness linked in, by a file that exists only in an
// overlay, so that the programs of the other benchmarks carry no trace of it.
func (p program) build(ctx context.Context, dir string, witnessed bool) (string, error) {
	binary := filepath.Join(dir, strings.ReplaceAll(p.pkg+"-"+p.tags, "/", "-"))
	if _, err := os.Stat(binary); err == nil {
		return binary, nil
	}
	args, cgo := []string{"build", "-trimpath", "-o", binary, "-tags=netgo,osusergo," + p.tags}, "CGO_ENABLED=0"
	if p.cgo {
		args, cgo = append(args, "-ldflags=-linkmode=external -extldflags=-static"), "CGO_ENABLED=1"
	}
	if witnessed {
		overlay, err := p.overlay(ctx, dir)
		if err != nil {
			return "", err
		}
		args = append(args, "-overlay="+overlay)
	}
	cmd := exec.CommandContext(ctx, "go", append(args, module+"/"+p.pkg)...)
	cmd.Env = append(cmd.Environ(), cgo)
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", p.pkg, err, out)
	}
	return binary, nil
}

func (p program) overlay(ctx context.Context, dir string) (string, error) {
	source, err := exec.CommandContext(ctx, "go", "list", "-e", "-f={{.Dir}}", module+"/"+p.pkg).Output()
	if err != nil {
		return "", fmt.Errorf("finding %s: %w; run this from the repository", p.pkg, err)
	}
	added, overlay := filepath.Join(dir, "witnessed.go"), filepath.Join(dir, "overlay.json")
	if err := os.WriteFile(added, fmt.Appendf(nil, "package main\n\nimport _ %q\n", module+"/bench/doctor/witness"), 0o600); err != nil {
		return "", err
	}
	replace := map[string]string{filepath.Join(strings.TrimSpace(string(source)), "witnessed.go"): added}
	text, _ := json.Marshal(map[string]any{"Replace": replace}) // strings always encode
	return overlay, os.WriteFile(overlay, text, 0o600)
}

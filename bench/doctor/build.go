package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/headroom/headroom/internal/testenv"
	"github.com/headroom/headroom/internal/testenv/harness"
)

// A program is a main package under the module, and its build tags.
type program struct{ pkg, tags string }

// build links the witness in, by a file that exists only in an overlay, so that the programs of the other
// benchmarks carry no trace of it.
func (p program) build(ctx context.Context, dir string) (string, error) {
	pkg := harness.Module + "/" + p.pkg
	source, err := exec.CommandContext(ctx, "go", "list", "-e", "-f={{.Dir}}", pkg).Output()
	if err != nil {
		return "", fmt.Errorf("finding %s: %w; run this from the repository", p.pkg, err)
	}
	added, overlay := filepath.Join(dir, "witnessed.go"), filepath.Join(dir, "overlay.json")
	replace := map[string]string{filepath.Join(strings.TrimSpace(string(source)), "witnessed.go"): added}
	text, _ := json.Marshal(map[string]any{"Replace": replace}) // strings always encode
	code := fmt.Appendf(nil, "package main\n\nimport _ %q\n", harness.Module+"/bench/doctor/witness")
	if err := errors.Join(os.WriteFile(added, code, 0o600), os.WriteFile(overlay, text, 0o600)); err != nil {
		return "", err
	}
	return testenv.Program{Package: pkg, Tags: p.tags, Flags: "-trimpath -overlay=" + overlay}.Build()
}

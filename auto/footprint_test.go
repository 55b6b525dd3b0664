package auto_test

import (
	"debug/buildinfo"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/headroom/headroom/internal/testenv"
)

// With -v this prints the figures of docs/install.md. The server logs through log/slog already: the size of that package,
// with the JSON encoder that it links, goes by the release of Go and not by our code.
func TestFootprint(t *testing.T) {
	const server = "main.go api.go"
	before := buildServer(t, server)
	for addition, most := range map[string]int64{"start.go": 600_000, "auto.go": 1_300_000} {
		added := buildServer(t, server+" "+addition) - before
		t.Logf("%s adds %d bytes to %d", addition, added, before)
		if added > most {
			t.Errorf("that is over %d; go tool nm -size shows what is new. Each type sorted by package slices costs 14 kB, and by package sort nothing", most)
		}
	}
}

// buildServer returns the size of a stripped binary, which must hold no module but this one.
func buildServer(t *testing.T, files string) int64 {
	t.Helper()
	testenv.NeedGo(t)
	binary := filepath.Join(t.TempDir(), "server")
	build := exec.Command("go", append([]string{"build", "-ldflags=-s -w", "-o", binary}, strings.Fields(files)...)...)
	build.Dir = "testdata/server"
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		t.Fatal(err)
	}
	for _, module := range info.Deps {
		if module.Path != "github.com/headroom/headroom" {
			t.Errorf("%s links %s", files, module.Path)
		}
	}
	stat, err := os.Stat(binary)
	if err != nil {
		t.Fatal(err)
	}
	return stat.Size()
}

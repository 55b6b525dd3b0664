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

// With -v this prints the figures of docs/install.md.
func TestFootprint(t *testing.T) {
	for _, c := range []struct {
		server, addition string
		most             int64
	}{
		{"main.go", "start.go", 1_000_000},
		{"main.go", "auto.go", 1_500_000},
		// The linker's output varies with the system and the release of Go, so this too leaves a margin.
		{"main.go api.go", "auto.go", 1_200_000},
	} {
		before := buildServer(t, c.server)
		added := buildServer(t, c.server+" "+c.addition) - before
		t.Logf("%s adds %d bytes to the %d of %s", c.addition, added, before, c.server)
		if added > c.most {
			t.Errorf("that is over %d; go tool nm -size shows what is new. Each type sorted by package slices costs 14 kB, and by package sort nothing", c.most)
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

package headroom

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/headroom/headroom/internal/testenv"
)

// What users link into production takes nothing but the standard library, and no back door into the runtime.
func TestTheLibraryNeedsOnlyTheStandardLibrary(t *testing.T) {
	testenv.NeedGo(t)
	list := exec.Command("go", "list", "-deps", "-f",
		"{{if not .Standard}}{{.ImportPath}}|{{len .CgoFiles}}|{{range .GoFiles}}{{$.Dir}}/{{.}}|{{end}}\n{{end}}",
		".", "./auto", "./cgroup", "./bufpool", "./httpmem", "./recorder")
	list.Env = append(list.Environ(), "GOOS=linux")
	out, err := list.Output()
	if err != nil || len(out) == 0 {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		fields := strings.Split(strings.TrimSuffix(line, "|\n"), "|")
		if !strings.HasPrefix(fields[0], "github.com/headroom/headroom") || fields[1] != "0" {
			t.Errorf("%s is foreign, or uses cgo", fields[0])
		}
		for _, path := range fields[2:] {
			source, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			for _, banned := range []string{"//go:linkname", "DefaultServeMux", "http.Handle(", "http.HandleFunc(", `"expvar"`, `"net/http/pprof"`} {
				if strings.Contains(string(source), banned) {
					t.Errorf("%s has %s", path, banned)
				}
			}
		}
	}
}

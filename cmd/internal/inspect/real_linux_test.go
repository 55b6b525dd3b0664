//go:build amd64 || arm64

package inspect_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/cmd/internal/inspect"
)

func needReal(t *testing.T, what string) {
	if os.Getenv("HEADROOM_TEST_LIMITS") != "1" {
		t.Skipf("needs %s: set HEADROOM_TEST_LIMITS=1", what)
	}
}

var toolchains = map[string]build{
	"1.19": {goCommand: "/usr/lib/go-1.19/bin/go"}, "own": {}, "1.27": {env: []string{"GOTOOLCHAIN=go1.27.3"}},
}

func TestRealARM64(t *testing.T) {
	needReal(t, "qemu-aarch64, Go 1.19 and Go 1.27")
	for version, b := range toolchains {
		for name, flags := range map[string][]string{"DWARF": nil, "stripped": {strip}} {
			t.Run(version+"/"+name, func(t *testing.T) {
				binary := build{b.goCommand, append(b.env, "GOARCH=arm64", "CGO_ENABLED=0"), flags}.make(t)
				open := func(pid int) (*inspect.Process, error) { return inspect.OpenEmulated(pid, binary) }
				if launch(t, exec.Command("qemu-aarch64", binary), open).check(t); flags != nil && version == "own" {
					launch(t, exec.Command("qemu-aarch64", binary), open, unsampled).checkLocations(t)
				}
			})
		}
	}
}

func TestRealToolchains(t *testing.T) {
	needReal(t, "Go 1.19, Go 1.27 and a C compiler")
	for version, b := range toolchains {
		for name, flags := range map[string][]string{
			"DWARF":            nil,
			"stripped":         {strip},
			"stripped PIE":     {strip, "-buildmode=pie"},
			"cgo DWARF":        {"-tags=withcgo"},
			"cgo stripped PIE": {"-tags=withcgo", "-buildmode=pie", strip + " -linkmode=external"},
		} {
			t.Run(version+"/"+name, func(t *testing.T) {
				b.flags = flags
				if checkAll(t, b); name == "stripped" {
					start(t, b.make(t), unsampled).checkLocations(t)
				}
			})
		}
	}
}

func TestRealPrometheus(t *testing.T) {
	needReal(t, "prometheus")
	const series = 100_000
	target := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for i := range series {
			fmt.Fprintf(w, "requests_total{path=\"/%s/%d\",code=\"%d\"} 1\n", secret, i/5, 200+i%5)
		}
	}))
	defer target.Close()
	dir := t.TempDir()
	config := fmt.Sprintf("scrape_configs: [{job_name: a, scrape_interval: 10s, static_configs: [{targets: [%q]}]}]", target.Listener.Addr())
	must(0, os.WriteFile(filepath.Join(dir, "prometheus.yml"), []byte(config), 0o600))(t)
	cmd := exec.Command("prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address=127.0.0.1:0")
	cmd.Dir = dir
	must(0, cmd.Start())(t)
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()

	for deadline := time.Now().Add(3 * time.Minute); time.Now().Before(deadline); {
		time.Sleep(5 * time.Second)
		p := must(inspect.Open(cmd.Process.Pid))(t)
		report := must(p.Heap(t.Context(), inspect.Options{}))(t)
		p.Close()
		for _, h := range report.Holders {
			if strings.HasSuffix(h.Path, "scrapeCache.series") && h.Count >= series {
				if first := report.Holders[0]; !strings.Contains(first.Path, "tsdb.Head.series") {
					t.Errorf("the first holder is %+v", first)
				}
				if strings.Contains(fmt.Sprintf("%+v", report), secret) {
					t.Error("the report has a label's value")
				}
				return
			}
		}
	}
	t.Error("no holder came to have every series")
}

package gobuild

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/cmd/internal/run/environ"
	"github.com/headroom/headroom/internal/bytesize"
)

const mib = bytesize.MiB

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFit(t *testing.T) {
	stored := write(t, t.TempDir(), "env", "GOPROXY=off\r\nGOFLAGS=-mod=mod -p=5\r\n")
	for _, c := range []struct {
		args, env   string
		budget      int64
		want, limit string
	}{
		{"go build ./...", "", 1000, "go build -toolexec=T -p=7 ./...", ""},
		{"go test ./...", "", 1000, "go test -toolexec=T -p=2 ./...", "450MiB"},
		{"go test", "", 200, "go test -toolexec=T -p=1", "152MiB"},
		{"go test", "", 20000, "go test", "2250MiB"},
		{"go build", "", 20000, "go build", ""},
		{"go -C a vet", "", 200, "go -C a vet -toolexec=T -p=1", ""},
		{"go install -C=a b", "", 200, "go install -C=a -toolexec=T -p=1 b", ""},
		{"go mod tidy", "", 200, "go mod tidy", ""},

		{"go test . --p 3", "", 1000, "go test -toolexec=T . --p 3", "300MiB"},
		{"go test . -args -p 3", "", 1000, "go test -toolexec=T -p=2 . -args -p 3", "450MiB"},
		{"go run -tags x . -p 80", "", 200, "go run -toolexec=T -p=1 -tags x . -p 80", ""},
		{"go test", "GOFLAGS='-p=3'", 1000, "go test -toolexec=T", "300MiB"},
		{"go test", "GOENV=" + stored, 1000, "go test -toolexec=T", "180MiB"},
		{"go build -toolexec mine", "", 1000, "go build -p=2 -toolexec mine", "450MiB"},
		{"go build", "GOFLAGS=-toolexec=mine", 1000, "go build -p=2", "450MiB"},
		{"go test", "GOMEMLIMIT=1GiB", 1000, "go test -toolexec=T -p=2", "1GiB"},
	} {
		f := call{args: strings.Fields(c.args), env: []string{c.env, "GOENV=off"}, budget: c.budget * mib, procs: 8, toolexec: "T"}.fit()
		if got, limit := strings.Join(f.args, " "), environ.Get(f.env, "GOMEMLIMIT"); got != c.want || limit != c.limit {
			t.Errorf("%s %s in %d MiB: %q with GOMEMLIMIT=%s", c.env, c.args, c.budget, got, limit)
		}
	}
}

func FuzzFit(f *testing.F) {
	f.Add("go -C a run -C b -p 2 -tags x . -toolexec y", "-p=0")
	f.Fuzz(func(t *testing.T, args, flags string) {
		given := strings.Split(args, " ")
		fitted := call{args: given, env: []string{"GOENV=off", "GOFLAGS=" + flags}, budget: 500 * mib, procs: 8, toolexec: "T"}.fit()
		if added := len(fitted.args) - len(given); added < 0 || added > 2 || fitted.share < 0 {
			t.Errorf("%q became %+v", given, fitted)
		}
	})
}

func TestGrant(t *testing.T) {
	for name, c := range map[string]struct {
		memoryState
		need   int64
		waited time.Duration
		want   int64
	}{
		"a fair share for a small tool": {memoryState{use: 100 * mib, tools: 3}, 24, 0, 50},
		"a margin for a large one":      {memoryState{use: 100 * mib, tools: 3}, 200, 0, 250},
		"promises count":                {memoryState{use: 100 * mib, reserved: 250 * mib, tools: 3}, 200, time.Hour, 0},
		"alone, with what there is":     {memoryState{use: 100 * mib}, 900, 0, 400},
		"behind a test":                 {memoryState{use: 400 * mib, testing: true}, 200, 0, 0},
		"but not for ever":              {memoryState{use: 600 * mib, testing: true}, 200, testWaitLimit, 24},
	} {
		c.ceiling, c.fair = 500*mib, 50*mib
		if got := c.grant(c.need*mib, c.waited); got != c.want*mib {
			t.Errorf("%s: %d MiB, want %d", name, got/mib, c.want)
		}
	}
}

func TestNeedFollowsTheInput(t *testing.T) {
	dir := t.TempDir()
	source := write(t, dir, "a.go", strings.Repeat("x", 1000))
	archives := write(t, dir, "importcfg", "packagefile a="+source+"\nmodinfo \"a=b\"\n")
	unit := write(t, dir, "vet.cfg", `{"GoFiles": ["`+filepath.ToSlash(source)+`"]}`)
	for want, args := range map[int64][]string{
		minGrant + 220_000: {"/t/compile", "-o", "x", source},
		minGrant + 1000:    {"/t/link", "-importcfg", archives, "x.a"},
		minGrant + 50_000:  {"/t/vet", unit},
		0:                  {"/t/compile", "-V=full"},
	} {
		if got := needOf(args); got != want {
			t.Errorf("%q needs %d, want %d", args, got, want)
		}
	}
	if got := withConcurrency([]string{"compile", "-c=8", "-c=6"}, 90*mib, 100*mib); strings.Join(got, " ") != "compile -c=1 -c=6" {
		t.Errorf("too little room gave %q", got)
	}
}

func TestLikelyReadsScripts(t *testing.T) {
	dir := t.TempDir()
	for text, want := range map[string]bool{
		"#!/bin/sh\r\ngo -C api test ./...\r\n": true, "#!/bin/sh\nmake\n": true,
		"#!/bin/sh\n# make sure to go build first\nexec ./server\n": false, "#!/bin/sh\ncargo build\n": false,
	} {
		if got := Likely([]string{"bash", "-e", write(t, dir, "ci", text)}); got != want {
			t.Errorf("%q: %v", text, got)
		}
	}
}

func TestImportPath(t *testing.T) {
	dir := t.TempDir()
	for module, want := range map[string]string{"// a\r\nmodule \"example.com/m\" // b\r\n": "example.com/m/a/b", "module std\n": "a/b"} {
		write(t, dir, "go.mod", module)
		if got := importPath(filepath.Join(dir, "a", "b")); got != want {
			t.Errorf("%q: %s", module, got)
		}
	}
}

func TestAToolKeepsTheUsersSettings(t *testing.T) {
	for given, want := range map[string]string{
		"":                                 "400 gcstoptheworld=1",
		"GOGC=50 GODEBUG=gcstoptheworld=0": "50 gcstoptheworld=1,gcstoptheworld=0",
	} {
		env := withGrant(strings.Fields(given), 100<<20)
		if got := environ.Get(env, "GOGC") + " " + environ.Get(env, "GODEBUG"); got != want {
			t.Errorf("given %q: %q, want %q", given, got, want)
		}
	}
}

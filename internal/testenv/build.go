package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync"
)

// A Program is a main package, and how to build it.
type Program struct {
	Package string // an import path or a relative directory
	Tags    string // comma-separated
	LDFlags string
	Flags   string // more for go build, parted by blanks
	Cgo     bool   // which takes a C compiler and a static C library
}

// Build is [Program.Build] for a plain package.
func Build(pkg string) (string, error) { return Program{Package: pkg}.Build() }

// GoRoot returns the root of the toolchain that builds the programs.
var GoRoot = sync.OnceValues(func() (string, error) {
	out, err := exec.Command("go", "env", "GOROOT").Output()
	return strings.TrimSpace(string(out)), err
})

var builds sync.Map // Program -> func() (string, error)

// Build compiles a static Linux binary and returns its path on the host. Each
// program is built once in a process, and deleted when the process ends.
func (p Program) Build() (string, error) {
	once, _ := builds.LoadOrStore(p, sync.OnceValues(p.build))
	return once.(func() (string, error))()
}

func (p Program) build() (string, error) {
	dir, err := scratchDir()
	if err != nil {
		return "", err
	}
	binary, cgo := filepath.Join(dir, path.Base(p.Package)+".bin"), "CGO_ENABLED=0"
	if p.Cgo {
		// The tags keep out the parts of glibc that load libraries at run time.
		cgo, p.Tags, p.LDFlags = "CGO_ENABLED=1", "netgo,osusergo,"+p.Tags, "-linkmode=external -extldflags=-static "+p.LDFlags
	}
	args := append([]string{"build", "-o", binary, "-tags=" + p.Tags, "-ldflags=" + p.LDFlags}, strings.Fields(p.Flags)...)
	cmd := exec.Command("go", append(args, p.Package)...)
	cmd.Env = append(os.Environ(), "GOOS=linux", cgo)
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("testenv: building %s: %w\n%s", p.Package, err, out)
	}
	// A strict umask would keep it from Spec.User.
	return binary, os.Chmod(binary, 0o755)
}

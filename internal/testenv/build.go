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

// Build compiles the main package pkg, an import path or a relative directory,
// into a static Linux binary and returns its path on the host. Each package is
// built once in a process, and the binary is deleted when the process ends.
func Build(pkg string) (string, error) { return buildOnce(target{pkg: pkg}) }

// BuildTagged is like [Build] with build tags and flags for the linker.
func BuildTagged(pkg, ldflags string, tags ...string) (string, error) {
	return buildOnce(target{pkg: pkg, tags: strings.Join(tags, ","), ldflags: ldflags})
}

// BuildCgo is like [Build] for a package that needs cgo, and sets the given
// build tags. It takes a C compiler and a static C library.
func BuildCgo(pkg string, tags ...string) (string, error) {
	// These two keep out the parts of glibc that load libraries at run time.
	tags = append([]string{"netgo", "osusergo"}, tags...)
	return buildOnce(target{pkg: pkg, cgo: true, tags: strings.Join(tags, ","), ldflags: "-linkmode=external -extldflags=-static"})
}

type target struct {
	pkg     string
	cgo     bool
	tags    string
	ldflags string
}

var builds sync.Map // target -> func() (string, error)

func buildOnce(t target) (string, error) {
	once, _ := builds.LoadOrStore(t, sync.OnceValues(t.build))
	return once.(func() (string, error))()
}

func (t target) build() (string, error) {
	dir, err := scratchDir()
	if err != nil {
		return "", err
	}
	binary := filepath.Join(dir, path.Base(t.pkg)+".bin")
	args, cgo := []string{"build", "-o", binary, "-tags=" + t.tags, "-ldflags=" + t.ldflags}, "CGO_ENABLED=0"
	if t.cgo {
		cgo = "CGO_ENABLED=1"
	}
	cmd := exec.Command("go", append(args, t.pkg)...)
	cmd.Env = append(os.Environ(), "GOOS=linux", cgo)
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("rig: building %s: %w\n%s", t.pkg, err, out)
	}
	// A strict umask would keep it from Spec.User.
	return binary, os.Chmod(binary, 0o755)
}

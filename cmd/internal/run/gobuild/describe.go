package gobuild

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/headroom/headroom/cmd/internal/run/environ"
	"github.com/headroom/headroom/internal/kernel"
)

// Describe names a tool or a test binary of the go command by its package, like "compile net/http". It returns "" for any
// other process. It suits [supervise.Command].
func Describe(pid int, name string) string {
	if slices.Contains([]string{"compile", "link", "vet", "asm", "cgo", "cover"}, name) {
		env, _ := kernel.System.Proc(pid).Environ() // without it, the tool keeps its own name
		// It reads like "net/http [net/http.test]".
		pkg, _, _ := strings.Cut(environ.Get(env, "TOOLEXEC_IMPORTPATH"), " ")
		if pkg != "" {
			return name + " " + pkg
		}
	} else if dir := testDir(pid, name); dir != "" {
		return "test " + importPath(dir)
	}
	return ""
}

// testDir returns where a test binary of go test runs, which is its package's folder, or "" for another process.
func testDir(pid int, name string) string {
	if !strings.HasSuffix(name, ".test") && len(name) < kernel.MaxName {
		return ""
	}
	proc := kernel.System.Proc(pid)
	if !slices.Contains(proc.Args(), "-test.paniconexit0") {
		return ""
	}
	dir, _ := os.Readlink(proc.Path("cwd"))
	return dir
}

// importPath returns that of the package in dir, or dir itself if that is in no module.
func importPath(dir string) string {
	for root := dir; ; root = filepath.Dir(root) {
		for line := range strings.Lines(string(readPrefix(filepath.Join(root, "go.mod")))) {
			if words := strings.Fields(line); len(words) >= 2 && words[0] == "module" {
				return strings.TrimPrefix(path.Join(strings.Trim(words[1], `"`), filepath.ToSlash(dir[len(root):])), "std/")
			}
		}
		if root == filepath.Dir(root) {
			return dir
		}
	}
}

package doctest

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/headroom/headroom/internal/testenv"
)

// commandFlags returns the flags of each command, such as "headroom run", as its help gives them.
func commandFlags(t *testing.T) map[string][]string {
	program := headroomProgram(t)
	help := func(args ...string) string {
		out, err := exec.Command(program, append(args, "--help")...).Output()
		if err != nil {
			t.Fatal(err)
		}
		return string(out)
	}
	const flag = `(?m)^ +(?:-\w, )?(--[\w-]+)`
	flags := map[string][]string{"headroom": all(flag, help())}
	_, commands, _ := strings.Cut(help(), "\nUsage:")
	for _, name := range all(`(?m)^  (\w+)  +[A-Z]`, commands) {
		flags["headroom "+name] = all(flag, help(name))
	}
	// From its source, since SQLite takes long to build.
	for _, name := range all(`Flags\(\)\.\w+VarP?\([^,]+, "([\w-]+)"`, source(t, "share/cmd/headroom-share")) {
		flags["headroom-share"] = append(flags["headroom-share"], "--"+name)
	}
	return flags
}

func headroomProgram(t *testing.T) string {
	if runtime.GOOS == "linux" {
		return testenv.MustBuild(t, module+"/cmd/headroom") // once for all of the tests
	}
	program := filepath.Join(t.TempDir(), "headroom.exe") // Windows needs the ending, and the others do not mind it
	if out, err := exec.Command("go", "build", "-o", program, module+"/cmd/headroom").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return program
}

// source joins the Go files at or below each path, without tests.
func source(t *testing.T, paths ...string) string {
	var text strings.Builder
	for _, top := range paths {
		for _, file := range files(t, top, ".go") {
			if !strings.HasSuffix(file, "_test.go") {
				text.WriteString(read(t, file))
			}
		}
	}
	return text.String()
}

// publicPackages returns the folder of each, by its name.
func publicPackages(t *testing.T) map[string]string {
	dirs := map[string]string{"headroom": "."}
	for _, file := range files(t, ".", ".go") {
		top, _, nested := strings.Cut(file, "/")
		if nested && !strings.HasSuffix(file, "_test.go") && !slices.Contains([]string{"bench", "cmd", "deploy", "docs", "internal", "share"}, top) && top[0] != '.' {
			dirs[top] = top
		}
	}
	return dirs
}

// publicNames returns the members of each public package and type. Types of one name share an entry.
func publicNames(t *testing.T) map[string][]string {
	names := map[string][]string{}
	for name, dir := range publicPackages(t) {
		for _, file := range files(t, dir, ".go") {
			if path.Dir(file) != dir || strings.HasSuffix(file, "_test.go") {
				continue
			}
			parsed, err := parser.ParseFile(token.NewFileSet(), file, read(t, file), 0)
			if err != nil {
				t.Fatal(err)
			}
			ast.Inspect(parsed, func(node ast.Node) bool {
				switch node := node.(type) {
				case *ast.FuncDecl:
					owner := name
					if node.Recv != nil {
						ast.Inspect(node.Recv.List[0].Type, func(part ast.Node) bool {
							if id, ok := part.(*ast.Ident); ok {
								owner = id.Name
							}
							return true
						})
					}
					names[owner] = append(names[owner], node.Name.Name)
					return false
				case *ast.ValueSpec:
					for _, id := range node.Names {
						names[name] = append(names[name], id.Name)
					}
				case *ast.TypeSpec:
					names[name] = append(names[name], node.Name.Name)
					if structure, ok := node.Type.(*ast.StructType); ok {
						for _, field := range structure.Fields.List {
							for _, id := range field.Names {
								names[node.Name.Name] = append(names[node.Name.Name], id.Name)
							}
						}
					}
				}
				return true
			})
		}
	}
	return names
}

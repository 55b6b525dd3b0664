package workload

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"strings"
)

var typeCheck = Workload{
	Name:  "types",
	About: "go/types over net/http, go/types and more of the standard library, keeping what a linter keeps",
	Limit: 384 * mib,
	run:   runTypeCheck,
}

// typeCheckRoots import most of the standard library between them.
var typeCheckRoots = []string{
	"unicode/utf8", "net/http/httputil", "net/http/pprof", "net/rpc/jsonrpc", "net/smtp", "go/importer", "go/format",
	"database/sql", "encoding/xml", "archive/tar", "archive/zip", "image/png", "image/jpeg", "debug/elf", "log/slog", "testing",
}

func runTypeCheck(p *process) error {
	l := &sourceLoader{src: filepath.Join(p.GoRoot, "src"), files: token.NewFileSet(), loaded: map[string]*loadedPackage{}}
	for _, path := range typeCheckRoots[:min(p.scaled(len(typeCheckRoots)), len(typeCheckRoots))] {
		pkg, err := l.Import(path)
		if err != nil {
			return err
		}
		if !pkg.Complete() || len(l.loaded[path].info.Defs) == 0 {
			return fmt.Errorf("%s was not checked", path)
		}
	}
	return nil
}

// A sourceLoader checks packages from source, function bodies included.
type sourceLoader struct {
	src    string
	files  *token.FileSet
	loaded map[string]*loadedPackage
}

type loadedPackage struct {
	types  *types.Package
	syntax []*ast.File
	info   types.Info
}

func (l *sourceLoader) Import(path string) (*types.Package, error) {
	if path == "unsafe" {
		return types.Unsafe, nil
	}
	if pkg := l.loaded[path]; pkg != nil {
		return pkg.types, nil
	}
	dir := filepath.Join(l.src, path)
	if strings.HasPrefix(path, "golang.org/") {
		dir = filepath.Join(l.src, "vendor", path)
	}
	target := build.Default
	target.CgoEnabled = false
	listed, err := target.ImportDir(dir, 0)
	if err != nil {
		return nil, err
	}
	pkg := &loadedPackage{info: types.Info{
		Types: map[ast.Expr]types.TypeAndValue{},
		Defs:  map[*ast.Ident]types.Object{},
		Uses:  map[*ast.Ident]types.Object{},
	}}
	for _, name := range listed.GoFiles {
		file, err := parser.ParseFile(l.files, filepath.Join(dir, name), nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		pkg.syntax = append(pkg.syntax, file)
	}
	config := types.Config{Importer: l, Sizes: types.SizesFor("gc", target.GOARCH)}
	pkg.types, err = config.Check(path, l.files, pkg.syntax, &pkg.info)
	l.loaded[path] = pkg
	return pkg.types, err
}

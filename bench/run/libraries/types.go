package main

import (
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
)

// checkTypes loads packages from their source and keeps what it learns, as a linter does. It needs GOROOT.
func checkTypes() error {
	build.Default.CgoEnabled = false
	l := loader{token.NewFileSet(), map[string]*types.Package{"unsafe": types.Unsafe}, &types.Info{Uses: map[*ast.Ident]types.Object{}}}
	for _, path := range []string{"net/http/pprof", "net/rpc", "go/types", "database/sql", "testing", "debug/buildinfo", "encoding/xml"} {
		if _, err := l.Import(path); err != nil {
			return err
		}
	}
	return nil
}

type loader struct {
	files    *token.FileSet
	packages map[string]*types.Package
	info     *types.Info
}

func (l loader) Import(path string) (*types.Package, error) {
	if loaded := l.packages[path]; loaded != nil {
		return loaded, nil
	}
	found, err := build.Import(path, filepath.Join(build.Default.GOROOT, "src", "net"), 0) // from there, vendor is searched
	if err != nil {
		return nil, err
	}
	var files []*ast.File
	for _, name := range found.GoFiles {
		file, err := parser.ParseFile(l.files, filepath.Join(found.Dir, name), nil, parser.ParseComments)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	l.packages[path], err = (&types.Config{Importer: l}).Check(path, l.files, files, l.info)
	return l.packages[path], err
}

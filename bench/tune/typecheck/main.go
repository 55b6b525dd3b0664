// Typecheck checks packages of the standard library with go/types, and keeps what a linter keeps. It is smaller than
// the governor's workload of that kind, since a sweep runs it a hundred times.
//
//	typecheck GOROOT PACKAGE...
package main

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"os"
	"path/filepath"
)

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: typecheck GOROOT PACKAGE...")
	}
	build.Default.GOROOT, build.Default.CgoEnabled = os.Args[1], false
	files := token.NewFileSet()
	config := types.Config{Importer: importer.ForCompiler(files, "source", nil)}
	info := types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{}}
	for _, path := range os.Args[2:] {
		if err := check(path, files, config, &info); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(len(info.Types), "expressions")
}

func check(path string, files *token.FileSet, config types.Config, info *types.Info) error {
	listed, err := build.Import(path, "", 0)
	if err != nil {
		return err
	}
	var syntax []*ast.File
	for _, name := range listed.GoFiles {
		file, err := parser.ParseFile(files, filepath.Join(listed.Dir, name), nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		syntax = append(syntax, file)
	}
	_, err = config.Check(path, files, syntax, info)
	return err
}

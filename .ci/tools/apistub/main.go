// Command apistub writes the public API of a root module, and of modules below it, as Go source without bodies: a file
// for each package. It adds what those modules use of the root's internal packages. Unlike apidiff's export data, this
// can be reviewed, and outlasts a release of Go.
//
//	apistub DIR ROOT [MODULE...]
package main

import (
	"cmp"
	"fmt"
	"go/format"
	"go/types"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: apistub DIR ROOT [MODULE...]")
	}
	if err := run(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal("apistub: ", err)
	}
}

func isInternal(path string) bool { return strings.Contains(path+"/", "/internal/") }

// load returns the packages of the modules in these folders, and the path of the first module.
func load(modules []string) (all []*packages.Package, root string, err error) {
	for _, dir := range modules {
		loaded, err := packages.Load(&packages.Config{Dir: dir, Mode: packages.LoadSyntax | packages.NeedModule}, "./...")
		if err != nil {
			return nil, "", err
		}
		if packages.PrintErrors(loaded) > 0 || len(loaded) == 0 {
			return nil, "", fmt.Errorf("the module in %s does not compile", dir)
		}
		root = cmp.Or(root, loaded[0].Module.Path)
		all = append(all, loaded...)
	}
	return all, root, nil
}

func run(dir string, modules []string) error {
	loaded, root, err := load(modules)
	if err != nil {
		return err
	}
	a := api{module: root, files: map[string]*file{}}
	for _, p := range loaded {
		if p.Name == "main" || len(p.GoFiles) == 0 || isInternal(p.PkgPath) {
			continue
		}
		a.file(p.Types)
		for _, name := range p.Types.Scope().Names() {
			if object := p.Types.Scope().Lookup(name); object.Exported() {
				a.declare(object)
			}
		}
		for _, used := range p.TypesInfo.Uses {
			if pkg := used.Pkg(); p.Module.Path != root && pkg != nil && used.Parent() == pkg.Scope() && strings.HasPrefix(pkg.Path(), root+"/internal/") {
				a.declare(used)
			}
		}
	}
	for path, f := range a.files {
		if err := f.write(filepath.Join(dir, strings.TrimPrefix(path, a.module))); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

type api struct {
	module string
	files  map[string]*file // by import path
}

type file struct {
	pkg          *types.Package
	imports      map[string]bool
	declarations map[string]string
}

func (a api) file(pkg *types.Package) *file {
	if a.files[pkg.Path()] == nil {
		a.files[pkg.Path()] = &file{pkg, map[string]bool{}, map[string]string{}}
	}
	return a.files[pkg.Path()]
}

// declare adds object, and each type of the module that it mentions, exported or not.
func (a api) declare(object types.Object) {
	f, name := a.file(object.Pkg()), object.Name()
	if _, seen := f.declarations[name]; seen {
		return
	}
	f.declarations[name] = ""
	text := func(t types.Type) string {
		a.declareMentioned(t)
		return types.TypeString(t, f.qualify)
	}
	function := func(fn *types.Func) string {
		return fn.Name() + strings.TrimPrefix(text(fn.Type()), "func") + " { panic(0) }\n"
	}

	var source string
	switch object := object.(type) {
	case *types.Const:
		if source = text(object.Type()); strings.HasPrefix(source, "untyped ") {
			source = ""
		}
		source = fmt.Sprintf("const %s %s = %s\n", name, source, object.Val().ExactString())
	case *types.Var:
		source = fmt.Sprintf("var %s %s\n", name, text(object.Type()))
	case *types.Func:
		source = "func " + function(object)
	case *types.TypeName:
		if object.IsAlias() {
			source = fmt.Sprintf("type %s = %s\n", name, text(types.Unalias(object.Type())))
			break
		}
		source = fmt.Sprintf("type %s %s\n", text(object.Type()), definition(object.Type().Underlying(), text))
		for _, method := range slices.SortedFunc(object.Type().(*types.Named).Methods(), byName) {
			if method.Exported() {
				source += fmt.Sprintf("\nfunc (%s) %s", text(method.Signature().Recv().Type()), function(method))
			}
		}
	}
	f.declarations[name] = source
}

func byName(a, b *types.Func) int { return strings.Compare(a.Name(), b.Name()) }

// definition leaves out a struct's private fields, and keeps whether it can be compared.
func definition(t types.Type, text func(types.Type) string) string {
	fields, ok := t.(*types.Struct)
	if !ok {
		return text(t)
	}
	source := "struct {\n"
	for field := range fields.Fields() {
		if field.Embedded() {
			source += text(field.Type()) + "\n"
		} else if field.Exported() {
			source += field.Name() + " " + text(field.Type()) + "\n"
		}
	}
	if !types.Comparable(t) {
		source += "_ func() // not comparable\n"
	}
	return source + "}"
}

func (a api) declareMentioned(t types.Type) {
	switch t := t.(type) {
	case interface{ Obj() *types.TypeName }:
		if pkg := t.Obj().Pkg(); pkg != nil && t.Obj().Parent() == pkg.Scope() && strings.HasPrefix(pkg.Path()+"/", a.module+"/") {
			a.declare(t.Obj())
		}
	case *types.Map:
		a.declareMentioned(t.Key())
		a.declareMentioned(t.Elem())
	case interface{ Elem() types.Type }:
		a.declareMentioned(t.Elem())
	case *types.Signature:
		for _, v := range slices.AppendSeq(slices.Collect(t.Params().Variables()), t.Results().Variables()) {
			a.declareMentioned(v.Type())
		}
	case *types.Interface:
		for method := range t.Methods() {
			a.declareMentioned(method.Type())
		}
	}
}

func (f *file) qualify(other *types.Package) string {
	if other.Path() == f.pkg.Path() {
		return ""
	}
	f.imports[other.Path()] = true
	return other.Name()
}

func (f *file) write(dir string) error {
	source := "// Code generated by .ci/api --update. DO NOT EDIT.\n\npackage " + f.pkg.Name() + "\n\n"
	for _, path := range slices.Sorted(maps.Keys(f.imports)) {
		source += fmt.Sprintf("import %q\n", path)
	}
	for _, name := range slices.Sorted(maps.Keys(f.declarations)) {
		source += "\n" + f.declarations[name]
	}
	formatted, err := format.Source([]byte(source))
	if err == nil {
		// Once a result's type has been broken into lines, gofmt breaks the body too.
		formatted, err = format.Source(formatted)
	}
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "api.go"), formatted, 0o666)
}

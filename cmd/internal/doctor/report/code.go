package report

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/calls"
	"github.com/headroom/headroom/cmd/internal/doctor/diagnose"
	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
)

const (
	largestSource = 4 << 20 // bytes
	longestCode   = 200     // bytes of a line that are shown
)

// ReadCode returns the text of the lines at fault, as CodeAt finds it.
func ReadCode(findings []diagnose.Finding, dir string) map[evidence.Frame]string {
	code := map[evidence.Frame]string{}
	for _, finding := range findings {
		for _, at := range linesOf(finding) {
			if line := CodeAt(at.Frame, dir); line != "" {
				code[at.Frame] = line
			}
		}
	}
	return code
}

// CodeAt returns the text of a line whose source is on this machine, or else "". It looks at the frame's path, and at
// its tails below dir and the root of dir's module. A file counts only if the function named encloses the line.
func CodeAt(at evidence.Frame, dir string) string {
	if at.Line <= 0 || !strings.HasSuffix(at.File, ".go") {
		return ""
	}
	for _, file := range placesOf(at.File, dir) {
		if line := codeAt(file, at); line != "" {
			return line
		}
	}
	return ""
}

// placesOf lists where a file that was built elsewhere, or with -trimpath, may be. The surest comes first.
func placesOf(file, dir string) (places []string) {
	file = path.Clean(strings.ReplaceAll(file, `\`, "/")) // also leaves no //host/share for Windows to dial
	if filepath.IsAbs(file) {
		places = append(places, file)
	}
	roots := []string{dir}
	for root, _ := filepath.Abs(dir); root != filepath.Dir(root); root = filepath.Dir(root) {
		if _, err := os.Stat(filepath.Join(root, "go.mod")); err == nil {
			roots = append(roots, root)
			break
		}
	}
	const deepest = 16
	parts := strings.Split(file, "/")
	for i := max(len(parts)-deepest, 0); i < len(parts); i++ {
		if tail := strings.Join(parts[i:], "/"); filepath.IsLocal(tail) {
			for _, root := range roots {
				places = append(places, filepath.Join(root, tail))
			}
		}
	}
	return places
}

func codeAt(file string, at evidence.Frame) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > largestSource {
		return ""
	}
	source, err := os.ReadFile(file)
	if err != nil {
		return ""
	}
	files := token.NewFileSet()
	parsed, err := parser.ParseFile(files, file, source, parser.SkipObjectResolution)
	if err != nil {
		return ""
	}
	lines := files.File(parsed.Pos())
	if at.Line > lines.LineCount() {
		return ""
	}
	start := lines.LineStart(at.Line)
	text, _, _ := strings.Cut(string(source[lines.Offset(start):]), "\n")
	encloses := func(d ast.Decl) bool {
		return d.Pos() <= start+token.Pos(len(text)) && start < d.End() && declares(d, parsed.Name.Name, at.Function)
	}
	if text = strings.TrimSpace(text); strings.HasPrefix(text, "//") || !slices.ContainsFunc(parsed.Decls, encloses) {
		return ""
	}
	return tty.Shorten(text, longestCode)
}

// declares reports whether the runtime could call code in d by that name. A closure is named after each function
// that it was inlined into, as in main.main.Setup.func1, so any part of the name will do.
func declares(d ast.Decl, pkg, function string) bool {
	parts := strings.FieldsFunc(calls.Short(function), func(r rune) bool { return strings.ContainsRune(".(*)[]-", r) })
	if len(parts) < 2 || pkg == "main" && parts[0] != "main" {
		return false
	}
	closure := strings.Contains(function, ".func")
	if parts[0] == "main" && pkg != "main" && !closure {
		return false
	}
	parts = parts[1:]
	f, ok := d.(*ast.FuncDecl)
	if !ok {
		return parts[0] == "init" || parts[0] == "glob" // the value of a package's variable
	}
	if f.Recv == nil {
		return parts[0] == f.Name.Name || closure && slices.Contains(parts, f.Name.Name)
	}
	return len(f.Recv.List) == 1 && slices.Contains(parts, firstName(f.Recv.List[0].Type)) && slices.Contains(parts, f.Name.Name)
}

// firstName returns T of *T[K].
func firstName(expression ast.Expr) string {
	for node := range ast.Preorder(expression) {
		if name, ok := node.(*ast.Ident); ok {
			return name.Name
		}
	}
	return ""
}

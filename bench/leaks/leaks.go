package main

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

// A leak is a route of testdata/shop.
type leak struct {
	name  string
	body  int // the bytes of each request
	keeps int // about what it leaves behind, to pace the load
}

var leaks = []leak{
	{"map/global", 8 << 10, 8 << 10}, {"map/field", 8 << 10, 8 << 10}, {"map/generic", 8 << 10, 8 << 10},
	{"map/sync", 8 << 10, 8 << 10}, {"map/closure", 8 << 10, 8 << 10},
	{"subslice/global", 64 << 10, 64 << 10}, {"subslice/key", 64 << 10, 64 << 10}, {"subslice/field", 16 << 10, 16 << 10},
	{"context/main", 8 << 10, 8 << 10}, {"context/global", 8 << 10, 8 << 10}, {"context/field", 8 << 10, 8 << 10}, {"context/deadline", 8 << 10, 8 << 10},
	{"timer/closure", 8 << 10, 8 << 10}, {"timer/method", 8 << 10, 8 << 10}, {"timer/ticker", 8 << 10, 12 << 10},
	{"labels/global", 0, 4 << 10}, {"labels/field", 0, 5 << 10}, {"labels/curried", 0, 4 << 10},
	{"body/get", 0, 32 << 10}, {"body/client", 0, 32 << 10}, {"body/timeout", 0, 32 << 10},
}

// cures has what the fix must say of each kind of leak.
var cures = map[string]*regexp.Regexp{
	"map": regexp.MustCompile(`Remove|Delete`), "subslice": regexp.MustCompile(`Clone`), "context": regexp.MustCompile(`cancel function`),
	"timer": regexp.MustCompile(`Stop|ctx\.Done|goroutine end`), "labels": regexp.MustCompile(`label values`), "body": regexp.MustCompile(`Close.* Body`),
}

func leakNames() (names []string) {
	for _, l := range leaks {
		names = append(names, l.name)
	}
	return names
}

func leakNamed(name string) leak { return leaks[slices.Index(leakNames(), name)] }

// An answer is the doctor's first finding, or the largest holder.
type answer struct {
	Location struct {
		File string
		Line int
	}
	Holder    struct{ Path string }
	Path      string
	Fix, Cure string
}

func (a answer) String() string {
	return fmt.Sprintf("%s:%d, %s", path.Base(a.Location.File), a.Location.Line, a.Holder.Path+a.Path)
}

type verdict string

const (
	right     verdict = "right"
	wrongCure verdict = "without the cure"
	noLine    verdict = "with no line"
	wrongLine verdict = "wrong"
)

// judge reads the line that the answer names, which must have the leak's mark.
func (l leak) judge(a answer, mode string) verdict {
	if a.Location.File == "" {
		return noLine
	}
	source, _ := os.ReadFile(a.Location.File)
	lines := strings.Split(string(source), "\n")
	if n := a.Location.Line; n < 1 || n > len(lines) || !strings.HasSuffix(lines[n-1], "// leak: "+l.name) {
		return wrongLine
	}
	kind := path.Dir(l.name)
	if plain := mode == "running" && kind == "map" && a.Cure == ""; !plain && !cures[kind].MatchString(a.Fix+a.Cure) {
		return wrongCure
	}
	return right
}

package formats

import (
	"strings"
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

const pprofTopSample = `Type: inuse_space
Showing nodes accounting for 100MB, 100% of 100MB total
      flat  flat%   sum%        cum   cum%
      80MB 80.00% 80.00%       80MB 80.00%  io.ReadAll io/io.go:746
      20MB 20.00%   100%       20MB 20.00%  main.table app/main.go:5
         0     0%   100%       80MB 80.00%  main.handleUpload app/main.go:20
         0     0%   100%       80MB 80.00%  main.save app/main.go:9 (inline)
`

func TestPprofTop(t *testing.T) {
	facts, _ := parse(openPprofTop, pprofTopSample)
	if h := facts.Heaps[0]; h.InUse.Value != 100<<20 || h.Diff || h.Sites[0].Stack[1] != (evidence.Frame{Function: "main.save", File: "app/main.go", Line: 9}) || len(h.Sites[1].Stack) != 1 {
		t.Errorf("got %+v", h)
	}
	facts, _ = parse(openPprofTop, strings.Replace(pprofTopSample, "inuse", "alloc", 1))
	if h := facts.Heaps[0]; h.InUse.Known || h.Allocated.Value != 100<<20 {
		t.Errorf("alloc_space gives %+v", h)
	}
	facts, _ = parse(openPprofTop, strings.ReplaceAll(pprofTopSample, " 20MB", "-20MB"))
	if h := facts.Heaps[0]; !h.Diff || h.InUse.Value != 60<<20 {
		t.Errorf("a diff gives %+v", h)
	}
	if _, found := parse(openPprofTop, strings.ReplaceAll(pprofTopSample, "MB", "ms")); found {
		t.Error("times are taken for sizes")
	}
}

func FuzzPprofTop(f *testing.F) {
	fuzzParser(f, openPprofTop, pprofTopSample, strings.NewReplacer("inuse_space", "goroutine", "MB", "").Replace(pprofTopSample))
}

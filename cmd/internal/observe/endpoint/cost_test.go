package endpoint

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"

	"github.com/headroom/headroom/internal/recording"
)

func TestAProfileIsAskedForOnlyWhereItFits(t *testing.T) {
	const mib = 1 << 20
	for name, c := range map[string]struct {
		page                   Page
		goroutines, limit, use int64
		unattended             bool
		want                   string // the profiles that the program writes
	}{
		"few goroutines, no limit known":  {Page{"goroutine", ""}, 100, 0, 0, false, "goroutine?"},
		"many, no limit known":            {Page{"goroutine", ""}, 35000, 0, 0, false, ""},
		"many, little room":               {Page{"goroutine", "debug=1"}, 35000, 256, 160, false, ""},
		"many, room, then a GC":           {Page{"goroutine", ""}, 35000, 1024, 160, false, "goroutine? heap?gc=1"},
		"many, room that a burst may use": {Page{"goroutine", ""}, 35000, 1024, 160, true, ""},
		"a dump":                          {Page{"goroutine", "debug=2"}, 2000, 256, 100, false, ""},
		"a trace":                         {Page{"trace", "seconds=1"}, 100000, 512, 450, false, ""},
		"the heap":                        {Page{"heap", "gc=1"}, 0, 256, 200, true, "heap?gc=1"},
		"the heap, at the limit":          {Page{"heap", "gc=1"}, 0, 256, 253, false, ""},
		"its text, at the limit":          {Page{"heap", "debug=1"}, 0, 256, 253, false, ""},
	} {
		var written []string
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/debug/pprof/" {
				written = append(written, path.Base(r.URL.Path)+"?"+r.URL.RawQuery)
			}
			fmt.Fprintf(w, "<td>%d</td><td><a href='goroutine?debug=1'> <td>1000</td><td><a href='heap?debug=1'>", c.goroutines)
		}))
		p, _ := OpenProgram(server.URL, Direct(nil))
		p.Unattended = c.unattended
		p.Memory = func(context.Context) recording.Sample { return recording.Sample{Limit: c.limit * mib, Go: c.use * mib} }
		err := p.Get(t.Context(), Page{p.Profiles + "/" + c.page.Path, c.page.Query}, mib, func(io.Reader) error { return nil })
		server.Close()
		if _, refused := errors.AsType[TooCostly](err); strings.Join(written, " ") != c.want || refused != (c.want == "") {
			t.Errorf("%s: it wrote %q, with %v", name, written, err)
		}
	}
}

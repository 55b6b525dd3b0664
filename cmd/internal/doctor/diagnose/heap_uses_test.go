package diagnose

import (
	"fmt"
	"strings"
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/calls"
	"github.com/headroom/headroom/cmd/internal/doctor/formats"
)

// A profileCase is some text and what one rule makes of it: "high main.f", or "" for nothing.
type profileCase struct{ name, text, want string }

func profileCheck(t *testing.T, kind Kind, cases []profileCase) {
	for _, c := range cases {
		got := ""
		for _, f := range Diagnose(formats.ReadText("paste", c.text)).Findings {
			if f.Kind == kind && f.Confidence > Low && got == "" {
				got = fmt.Sprint(f.Confidence, " ", calls.Name(f.Location))
			}
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

const profileHeader = "heap profile: 0: 0 [0: 0] @ heap/2\n"

// profileSite is a record of a heap profile, with its sizes in MiB.
func profileSite(objects, inUse, allocated int64, calls ...string) string {
	text := fmt.Sprintf("%d: %d [%d: %d] @ 0x1\n", objects, inUse<<20, max(objects, allocated-inUse), allocated<<20)
	for _, call := range calls {
		text += "#\t0x1\t" + call + "+0x1\ta.go:10\n"
	}
	return text
}

// profileCrowd is a dump of main and n goroutines that it started.
func profileCrowd(n int, state string, calls ...string) string {
	var text strings.Builder
	text.WriteString("goroutine 1 [select]:\nmain.main()\n\ta.go:1 +0x1\n\n")
	for i := range n {
		fmt.Fprintf(&text, "goroutine %d [%s]:\n%s()\n\ta.go:10 +0x1\ncreated by main.main in goroutine 1\n\n",
			i+2, state, strings.Join(calls, "()\n\ta.go:10 +0x1\n"))
	}
	return text.String()
}

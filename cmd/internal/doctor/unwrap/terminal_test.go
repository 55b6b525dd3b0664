package unwrap

import (
	"fmt"
	"strings"
	"testing"
)

func TestATablesWidestRowsAreNotTakenForWrapped(t *testing.T) {
	var listing strings.Builder
	for i, name := range []string{"notice.Render", "a.Run", "notice.worker", "b.Run", "notice.Submit", "c.Run"} {
		fmt.Fprintf(&listing, "%8dMB  1.01%%  1.37%%   840.86MB 99.94%%  example.net/event/internal/%s\n", i, name)
	}
	if width := wrappedWidth([]byte(listing.String())); width != 0 {
		t.Errorf("a width of %d in\n%s", width, &listing)
	}
}

func TestWholeLinesAreNotJoined(t *testing.T) {
	for name, text := range map[string]string{
		"a table":      strings.Repeat("  812 app  20   0 1274312  61440   9000 S   1.2   0.7  41:03.22 depot\n", 9),
		"a dump":       strings.Repeat("goroutine 7 [select]:\nnet/http.(*persistConn).writeLoop(0xc000123456, {0x1, 0x2}, 0xc000654321)\n\tnet/http/transport.go:2600 +0xe7\n\n", 3),
		"the kernel's": "MemTotal:        8000000 kB\nMemFree:          200000 kB\nMemAvailable:    7000000 kB\n",
	} {
		if width := wrappedWidth([]byte(text)); width != 0 {
			t.Errorf("%s is taken to be wrapped at %d", name, width)
		}
	}
}

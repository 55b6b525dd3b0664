package testenv

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestBackendsRefuseWhatTheyCannotHonour(t *testing.T) {
	app := []string{"/app"}
	for _, c := range []struct {
		backend Backend
		spec    Spec
		want    string
	}{
		{containers{}, Spec{}, "either a Command or a Script"},
		{machines{}, Spec{Command: app, Script: "true"}, "either a Command or a Script"},
		{containers{}, Spec{Command: app, Limit: -1}, "negative"},
		{machines{}, Spec{Command: app, Mounts: map[string]string{"app": "app"}}, "not absolute"},
		{containers{}, Spec{Command: app, RAM: 1 << 30}, "cannot set RAM"},
		{machines{}, Spec{Command: app, Disk: true}, "need Docker"},
	} {
		if _, err := c.backend.Run(t.Context(), c.spec); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%T with %+v: got %v, want %q", c.backend, c.spec, err, c.want)
		}
	}
}

// However the output is cut into writes, only a whole line triggers a resize.
func FuzzResizer(f *testing.F) {
	f.Add("no shrink\nshrink\nshrink\n", uint8(3))
	f.Add("shrink", uint8(0))
	f.Fuzz(func(t *testing.T, output string, size uint8) {
		applied := 0
		r := resizer{pending: []Resize{{On: "shrink"}}, apply: func(int64) error { applied++; return nil }}
		for piece := range slices.Chunk([]byte(output), int(size)+1) {
			r.Write(piece)
		}
		asked := strings.Contains("\n"+output, "\nshrink\n")
		if applied > 1 || (applied == 1) != asked || (r.result() == nil) != asked || r.out.String() != output {
			t.Errorf("applied %d times, result %v, kept %q", applied, r.result(), r.out.String())
		}
	})
}

func TestParseGuestStatus(t *testing.T) {
	got, err := parseGuestStatus("exit 137 kills 2 timeout false began 3.25 ended 4.75\r\n")
	if want := (Result{ExitCode: 137, OOMKilled: true, Wall: 1500 * time.Millisecond}); err != nil || got != want {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	if _, err := parseGuestStatus(""); err == nil {
		t.Error("a machine that said nothing passed for a success")
	}
}

func FuzzParseGuestStatus(f *testing.F) {
	f.Add("exit 0 kills 0 timeout true began 1.00 ended 2.00")
	f.Add("exit 0 kills")
	f.Fuzz(func(t *testing.T, line string) {
		res, err := parseGuestStatus(line)
		if err != nil {
			return
		}
		again, err := parseGuestStatus(fmt.Sprintf("exit %d kills 0 timeout %t began 0 ended 0", res.ExitCode, res.TimedOut))
		if err != nil || again.ExitCode != res.ExitCode || again.TimedOut != res.TimedOut {
			t.Errorf("%v read back as %v, %v", res, again, err)
		}
	})
}

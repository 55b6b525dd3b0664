package deploy

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestRealSystemdAcceptsTheUnit(t *testing.T) {
	needTool(t, "systemd-analyze", "systemd")
	const name = "headroom-share.service"
	// verify wants the program to exist.
	unit := strings.Replace(string(readFile(t, "systemd/"+name)), "/usr/local/bin/headroom-share", "/bin/true", 1)
	analyze := func(unit string, args ...string) (string, error) {
		path := filepath.Join(t.TempDir(), name)
		output(t, command(t, "chmod", "644", writeFile(t, path, []byte(unit))))
		out, err := command(t, "systemd-analyze", append(args, path)...).CombinedOutput()
		return string(out), err
	}

	// A bad line is only a warning, and the machine's own units may have some.
	if out, err := analyze(unit, "verify"); err != nil || strings.Contains(out, name) {
		t.Errorf("verify: %v\n%s", err, out)
	}
	if out, _ := analyze(strings.Replace(unit, "\nMemoryMax=", "\nMemoryMaximum=", 1), "verify"); !strings.Contains(out, name) {
		t.Errorf("a misspelt key passes:\n%s", out)
	}
	if out, err := analyze(unit, "security", "--offline=true", "--threshold=20"); err != nil {
		t.Errorf("the exposure is above 2 of 10: %v\n%s", err, out)
	}
}

package testenv

import (
	"debug/elf"
	"fmt"
	"os/exec"
	"strings"
)

// busyboxInside is apart from /bin, which is left to the applets and to Mounts.
const busyboxInside = "/rig/busybox"

// findBusybox returns the host's busybox, if it can run with no C library.
func findBusybox() (string, error) {
	name, err := exec.LookPath("busybox")
	if err != nil {
		return "", fmt.Errorf("testenv: %w; %s", err, installHint)
	}
	f, err := elf.Open(name)
	if err != nil {
		return "", fmt.Errorf("testenv: %s: %w", name, err)
	}
	defer f.Close()
	for _, p := range f.Progs {
		if p.Type == elf.PT_INTERP {
			return "", fmt.Errorf("testenv: %s is not static; %s", name, installHint)
		}
	}
	return name, nil
}

// argv is what the back end executes for the Spec.
func (s Spec) argv() []string {
	if s.Script == "" {
		return s.Command
	}
	return []string{busyboxInside, "sh", "-c", busyboxInside + " --install -s /bin; " + s.Script}
}

// shellQuote joins words so that a shell reads back exactly those words.
func shellQuote(words ...string) string {
	quoted := make([]string, len(words))
	for i, w := range words {
		quoted[i] = "'" + strings.ReplaceAll(w, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}

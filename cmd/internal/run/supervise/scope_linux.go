package supervise

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

const scopeProbeTimeout = 5 * time.Second

// RestartInScope starts this program again, with the same PID and arguments, in a cgroup that the user's systemd
// delegates to it. It returns if ownGroup will do already, or if there is no such systemd. The program must accept
// --version. The caller's cgroup is left behind, so do not call it under a limit that has to hold.
func RestartInScope(ownGroup string) {
	unitPrefix := fmt.Sprintf("headroom-%d-", os.Getpid())
	if _, err := findParent(ownGroup); err == nil || err == errNotV2 || hasResourceLimits(ownGroup) ||
		strings.HasPrefix(filepath.Base(ownGroup), unitPrefix) {
		return
	}
	systemdRun, err := exec.LookPath("systemd-run")
	if err != nil {
		return
	}
	self, err := os.Executable()
	if err != nil {
		return
	}

	scope := []string{"--user", "--scope", "--quiet", "--collect", "--property=Delegate=yes"}
	// Versions of systemd that can expand $NAME in a scope's arguments have this flag, and the others refuse it.
	for _, flags := range [][]string{append(slices.Clone(scope), "--expand-environment=no"), scope} {
		// After the exec there is no way back to the watchdog, so try it first.
		if succeeds(systemdRun, slices.Concat(flags, []string{"--", self, "--version"})) {
			unit := fmt.Sprintf("--unit=%s%x", unitPrefix, rand.Uint32())
			args := slices.Concat([]string{systemdRun}, flags, []string{unit, "--", self}, os.Args[1:])
			_ = syscall.Exec(systemdRun, args, os.Environ()) // If it fails, the watchdog is still there.
			return
		}
	}
}

func succeeds(program string, args []string) bool {
	ctx, cancel := context.WithTimeout(context.Background(), scopeProbeTimeout)
	defer cancel()
	return exec.CommandContext(ctx, program, args...).Run() == nil
}

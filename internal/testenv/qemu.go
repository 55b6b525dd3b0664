package testenv

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

const (
	emulator    = "qemu-system-x86_64"
	installHint = "run internal/testenv/install.sh"
	defaultRAM  = 512 << 20
	// bootAllowance is ample: a boot takes a few seconds on an idle core.
	bootAllowance = 3 * time.Minute
)

// QEMU returns the back end that boots a machine with cgroup v2 for each Spec.
// A boot takes some seconds, so put many scenarios in one [Spec.Script].
// With a Limit the program runs in the cgroup /rig, and otherwise in the root.
//
// The kernel is the file named by HEADROOM_TEST_KERNEL, or else the one that
// install.sh put in the user's cache directory.
func QEMU() (Backend, error) {
	m, err := findMachines()
	if err != nil {
		return nil, err
	}
	return m, nil
}

func findMachines() (machines, error) {
	if runtime.GOARCH != "amd64" {
		return machines{}, errors.New("testenv: QEMU runs this host's binaries, so it needs an amd64 host")
	}
	if _, err := exec.LookPath(emulator); err != nil {
		return machines{}, fmt.Errorf("testenv: %w; %s", err, installHint)
	}
	busybox, err := findBusybox()
	if err != nil {
		return machines{}, err
	}
	kernel := os.Getenv("HEADROOM_TEST_KERNEL")
	if kernel == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return machines{}, fmt.Errorf("testenv: %w", err)
		}
		kernel = filepath.Join(cache, "headroom-rig", "vmlinuz")
	}
	if _, err := os.Stat(kernel); err != nil {
		return machines{}, fmt.Errorf("testenv: no kernel: %w; %s", err, installHint)
	}
	return machines{kernel: kernel, busybox: busybox}, nil
}

type machines struct{ kernel, busybox string }

func (m machines) Run(ctx context.Context, spec Spec) (Result, error) {
	if err := spec.validate(); err != nil {
		return Result{}, err
	}
	if spec.User != "" || spec.Disk || spec.Shared != "" || len(spec.Resizes) > 0 {
		return Result{}, errors.New("testenv: User, Disk, Shared and Resizes need Docker")
	}
	dir, err := scratchDir()
	if err != nil {
		return Result{}, err
	}
	defer os.RemoveAll(dir)
	initramfs := filepath.Join(dir, "initramfs")
	if err := writeInitramfs(initramfs, m.busybox, spec); err != nil {
		return Result{}, fmt.Errorf("testenv: %w", err)
	}

	running, cancel := context.WithTimeout(ctx, bootAllowance+spec.timeout())
	defer cancel()
	ports, runErr := m.boot(running, dir, spec.RAM, "", "-initrd", initramfs)
	if ctx.Err() != nil {
		return Result{}, ctx.Err()
	}

	res, err := parseGuestStatus(ports.Status)
	res.Stdout, res.Stderr = ports.Stdout, ports.Stderr
	if err != nil {
		return res, fmt.Errorf("testenv: %w\nconsole:\n%s", errors.Join(err, runErr), ports.Console)
	}
	return res, nil
}

// parseGuestStatus reads the line with which guest.sh ends.
func parseGuestStatus(line string) (Result, error) {
	var res Result
	var kills int
	var began, ended float64
	_, err := fmt.Sscanf(strings.TrimSpace(line), "exit %d kills %d timeout %t began %f ended %f",
		&res.ExitCode, &kills, &res.TimedOut, &began, &ended)
	if err != nil {
		return Result{}, fmt.Errorf("the machine stopped with status %q: %w", line, err)
	}
	res.OOMKilled = kills > 0
	res.Wall = time.Duration((ended - began) * float64(time.Second))
	return res, nil
}

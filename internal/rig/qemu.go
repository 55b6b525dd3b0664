package rig

import (
	"cmp"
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
	installHint = "run internal/rig/install.sh"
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
	if runtime.GOARCH != "amd64" {
		return nil, errors.New("rig: QEMU runs this host's binaries, so it needs an amd64 host")
	}
	if _, err := exec.LookPath(emulator); err != nil {
		return nil, fmt.Errorf("rig: %w; %s", err, installHint)
	}
	busybox, err := findBusybox()
	if err != nil {
		return nil, err
	}
	kernel := os.Getenv("HEADROOM_TEST_KERNEL")
	if kernel == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return nil, fmt.Errorf("rig: %w", err)
		}
		kernel = filepath.Join(cache, "headroom-rig", "vmlinuz")
	}
	if _, err := os.Stat(kernel); err != nil {
		return nil, fmt.Errorf("rig: no kernel: %w; %s", err, installHint)
	}
	return machines{kernel: kernel, busybox: busybox}, nil
}

type machines struct{ kernel, busybox string }

// serialPorts names the files behind the guest's ttyS0 to ttyS3.
var serialPorts = []string{"console", "stdout", "stderr", "status"}

func (m machines) Run(ctx context.Context, spec Spec) (Result, error) {
	if err := spec.validate(); err != nil {
		return Result{}, err
	}
	if spec.User != "" || spec.Disk || spec.Shared != "" || len(spec.Resizes) > 0 {
		return Result{}, errors.New("rig: User, Disk, Shared and Resizes need Docker")
	}
	dir, err := scratchDir()
	if err != nil {
		return Result{}, err
	}
	defer os.RemoveAll(dir)
	initramfs := filepath.Join(dir, "initramfs")
	if err := writeInitramfs(initramfs, m.busybox, spec); err != nil {
		return Result{}, fmt.Errorf("rig: %w", err)
	}

	args := []string{
		"-accel", "tcg", "-smp", "2", "-m", fmt.Sprintf("%dk", cmp.Or(spec.RAM, defaultRAM)>>10),
		"-nodefaults", "-nic", "none", "-display", "none", "-no-reboot",
		"-kernel", m.kernel, "-initrd", initramfs,
		// On a busy host the kernel's check of its timer fails for no fault.
		"-append", "console=ttyS0 quiet panic=-1 no_timer_check cryptomgr.notests",
	}
	for _, port := range serialPorts {
		args = append(args, "-serial", "file:"+filepath.Join(dir, port))
	}
	running, cancel := context.WithTimeout(ctx, bootAllowance+spec.timeout())
	defer cancel()
	cmd := exec.CommandContext(running, emulator, args...)
	dieWithParent(cmd)
	runtime.LockOSThread()
	out, runErr := cmd.CombinedOutput()
	runtime.UnlockOSThread()
	if ctx.Err() != nil {
		return Result{}, ctx.Err()
	}

	// A port that was never opened reads as empty, and fails as a status below.
	port := func(name string) string {
		data, _ := os.ReadFile(filepath.Join(dir, name))
		return string(data)
	}
	res, err := parseGuestStatus(port("status"))
	res.Stdout, res.Stderr = port("stdout"), port("stderr")
	if err != nil {
		return res, fmt.Errorf("rig: %w\n%s\nconsole:\n%s", errors.Join(err, runErr), out, port("console"))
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

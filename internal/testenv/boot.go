package testenv

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// Ports holds what a machine wrote to ttyS0, ttyS1, ttyS2 and ttyS3. One that was never opened is empty.
type Ports struct{ Console, Stdout, Stderr, Status string }

// BootDisk boots the kernel of [QEMU] from a raw ext4 image, whose /init must end the machine with a reboot. It is for
// work on files larger than the memory, in which a [Spec]'s machine lives. The Ports are valid despite an error.
func BootDisk(ctx context.Context, image string, ram int64) (Ports, error) {
	m, err := findMachines()
	if err != nil {
		return Ports{}, err
	}
	dir, err := scratchDir()
	if err != nil {
		return Ports{}, err
	}
	defer os.RemoveAll(dir)
	return m.boot(ctx, dir, ram, "root=/dev/nvme0n1 rw rootwait init=/init ",
		"-drive", "file="+strings.ReplaceAll(image, ",", ",,")+",format=raw,if=none,id=disk", "-device", "nvme,drive=disk,serial=disk")
}

// boot runs a machine to its end, with its ports in files in dir. root and devices give the kernel its file system.
func (m machines) boot(ctx context.Context, dir string, ram int64, root string, devices ...string) (Ports, error) {
	args := append([]string{
		"-accel", "tcg", "-smp", "2", "-m", fmt.Sprintf("%dk", cmp.Or(ram, defaultRAM)>>10),
		"-nodefaults", "-nic", "none", "-display", "none", "-no-reboot", "-kernel", m.kernel,
		// On a busy host the kernel's check of its timer fails for no fault.
		"-append", root + "console=ttyS0 quiet panic=-1 no_timer_check cryptomgr.notests",
	}, devices...)
	for _, port := range []string{"console", "stdout", "stderr", "status"} {
		args = append(args, "-serial", "file:"+filepath.Join(dir, port))
	}

	cmd := exec.CommandContext(ctx, emulator, args...)
	dieWithParent(cmd)
	runtime.LockOSThread()
	out, err := cmd.CombinedOutput()
	runtime.UnlockOSThread()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", emulator, err, out)
	}

	port := func(name string) string {
		data, _ := os.ReadFile(filepath.Join(dir, name))
		return string(data)
	}
	return Ports{port("console"), port("stdout"), port("stderr"), port("status")}, err
}

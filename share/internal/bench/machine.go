package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/headroom/headroom/internal/testenv"
	"github.com/headroom/headroom/internal/testenv/harness"
	"github.com/headroom/headroom/share/internal/bench/work"
)

const machineInit = `#!/busybox sh
/busybox mount -t proc proc /proc
/busybox mount -t sysfs sysfs /sys
/busybox mount -t devtmpfs devtmpfs /dev
/busybox ip link set lo up
/subject run "$(/busybox cat /plan)" >/dev/ttyS1
echo "$? $(/busybox grep oom_kill /proc/vmstat)" >/dev/ttyS3
/busybox reboot -f
`

// inMachine boots the rig's kernel from a disk, with no cgroup and no swap.
func (p programs) inMachine(ctx context.Context, plan work.Plan, ram int64) (harness.Trial, error) {
	if _, err := testenv.QEMU(); err != nil {
		return harness.Trial{}, err
	}
	dir, err := os.MkdirTemp("", "share-bench-")
	if err != nil {
		return harness.Trial{}, err
	}
	defer os.RemoveAll(dir)
	if err := p.makeDisk(ctx, dir, plan); err != nil {
		return harness.Trial{}, err
	}

	ctx, cancel := context.WithTimeout(ctx, runTimeout)
	defer cancel()
	ports, runErr := testenv.BootDisk(ctx, filepath.Join(dir, "disk"), ram)
	res := testenv.Result{Stdout: strings.TrimSpace(ports.Stdout), Stderr: strings.TrimSpace(ports.Console)}
	var kills int
	if _, err := fmt.Sscanf(strings.TrimSpace(ports.Status), "%d oom_kill %d", &res.ExitCode, &kills); err != nil {
		return harness.Trial{}, fmt.Errorf("the machine gave no status (QEMU: %v)\n%s", runErr, res.Stderr)
	}
	res.OOMKilled = kills > 0
	return read(plan, res), nil
}

// makeDisk writes dir/disk, a sparse ext4 image that holds the programs and the plan.
func (p programs) makeDisk(ctx context.Context, dir string, plan work.Plan) error {
	busybox, err := exec.LookPath("busybox")
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(plan)
	if err != nil {
		return err
	}
	files := map[string][]byte{"/init": []byte(machineInit), "/plan": encoded}
	for inside, host := range map[string]string{"/busybox": busybox, "/server": p["/server"], "/subject": p["/subject"]} {
		if files[inside], err = os.ReadFile(host); err != nil {
			return err
		}
	}
	root := filepath.Join(dir, "root")
	for _, folder := range []string{"/proc", "/sys", "/dev", plan.Dir} {
		if err := os.MkdirAll(root+folder, 0o755); err != nil {
			return err
		}
	}
	for name, data := range files {
		if err := os.WriteFile(root+name, data, 0o755); err != nil {
			return err
		}
	}
	mkfs, err := exec.LookPath("mkfs.ext4")
	if err != nil {
		mkfs = "/sbin/mkfs.ext4" // not on an ordinary user's path
	}
	size := fmt.Sprintf("%dk", (4*int64(plan.Files)*plan.Size+1<<30)>>10)
	if out, err := exec.CommandContext(ctx, mkfs, "-q", "-d", root, filepath.Join(dir, "disk"), size).CombinedOutput(); err != nil {
		return fmt.Errorf("making the disk (it takes e2fsprogs): %w\n%s", err, out)
	}
	return nil
}

package testenv

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
)

// A Volume is a small ext4 file system of its own, which can be filled without filling the machine's disk. Unlike a
// tmpfs, its files do not count as a container's use. It is not safe for concurrent use.
type Volume struct {
	// Dir is where it is mounted on the host. Give it to a container as [Spec.Shared].
	Dir string

	mount   *janitor
	ballast *os.File
}

// The image is unlinked once it is mounted, so that unmounting frees it and its loop device.
const mountVolume = `PATH=$PATH:/usr/sbin:/sbin
dir=$(mktemp -d) || exit
truncate -s "$1" "$dir.img" && mkfs.ext4 -q -b 4096 -m 0 -E "root_owner=$(id -u):$(id -g)" "$dir.img" >&2 &&
	$2 mount -o loop "$dir.img" "$dir"
status=$?
rm -f "$dir.img"
[ $status = 0 ] || { rmdir "$dir"; exit $status; }
echo "$dir"`

// NewVolume makes and mounts a Volume of size bytes, which lasts no longer than this process. That takes mkfs.ext4, a
// loop device, and root or a sudo that asks for no password.
func NewVolume(size int64) (*Volume, error) {
	sudo := ""
	if os.Getuid() != 0 {
		sudo = "sudo -n"
	}
	mount, err := startJanitor([]string{"sh", "-c", mountVolume, "mount", strconv.FormatInt(size, 10), sudo},
		`unmount() { `+sudo+` umount --lazy "$1" && rmdir "$1"; }; unmount`)
	if err != nil {
		return nil, fmt.Errorf("%w; a volume takes mkfs.ext4, a loop device, and root or sudo without a password", err)
	}
	ballast, err := os.Create(filepath.Join(mount.made, "ballast"))
	if err != nil {
		return nil, errors.Join(err, mount.cleanUp())
	}
	return &Volume{Dir: mount.made, mount: mount, ballast: ballast}, nil
}

// Fill takes all the free space, and then gives spare bytes back.
func (v *Volume) Fill(spare int64) error {
	info, err := v.ballast.Stat()
	if err != nil {
		return err
	}
	size := info.Size()
	for step := int64(16 << 20); step >= 4<<10; {
		switch err := allocate(v.ballast, size, step); {
		case err == nil:
			size += step
		case errors.Is(err, syscall.ENOSPC):
			step /= 4
		case !errors.Is(err, syscall.EINTR):
			return fmt.Errorf("testenv: filling %s: %w", v.Dir, err)
		}
	}
	if spare == 0 {
		return nil
	}
	return v.shrinkBallast(max(0, size-spare))
}

// Free gives back what Fill took.
func (v *Volume) Free() error { return v.shrinkBallast(0) }

// shrinkBallast syncs, since ext4 reuses blocks only once its journal says that they are free.
func (v *Volume) shrinkBallast(size int64) error {
	return errors.Join(v.ballast.Truncate(size), v.ballast.Sync())
}

// Close removes the Volume with all that it holds.
func (v *Volume) Close() error { return errors.Join(v.ballast.Close(), v.mount.cleanUp()) }

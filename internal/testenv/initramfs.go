package testenv

import (
	"bytes"
	_ "embed"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

//go:embed guest.sh
var guestInit []byte

// writeInitramfs packs the machine's whole file system into the file name.
func writeInitramfs(name, busybox string, spec Spec) error {
	root := archive{dirs: map[string]bool{"/": true}}
	for _, dir := range []string{"/bin", "/dev", "/proc", "/sys", "/tmp"} {
		root.addDir(dir)
	}
	root.addFile("/init", guestInit)
	root.addFile("/rig/job", []byte(jobScript(spec)))
	root.addFile("/rig/stdin", []byte(spec.Stdin))
	root.addFile("/rig/timeout", fmt.Appendf(nil, "%.3f", spec.timeout().Seconds()))
	if err := root.addTree(busyboxInside, busybox); err != nil {
		return err
	}
	for inside, host := range spec.Mounts {
		if err := root.addTree(inside, host); err != nil {
			return err
		}
	}
	root.add("TRAILER!!!", 0, nil)
	return os.WriteFile(name, root.buf.Bytes(), 0o600)
}

// jobScript enters the Spec's limit and then becomes its program.
func jobScript(spec Spec) string {
	lines := []string{"set -e"}
	for _, dir := range spec.Tmpfs {
		lines = append(lines, "mkdir -p "+shellQuote(dir), "mount -t tmpfs tmpfs "+shellQuote(dir))
	}
	if spec.Limit > 0 {
		lines = append(lines,
			"mkdir /sys/fs/cgroup/rig",
			fmt.Sprintf("echo %d >/sys/fs/cgroup/rig/memory.max", spec.Limit),
			"echo $$ >/sys/fs/cgroup/rig/cgroup.procs")
	}
	lines = append(lines, "exec env -i PATH=/bin "+shellQuote(spec.Env...)+" "+shellQuote(spec.argv()...))
	return strings.Join(lines, "\n") + "\n"
}

// An archive is a cpio file in the "newc" form, the one that the kernel reads.
type archive struct {
	buf  bytes.Buffer
	dirs map[string]bool
}

const (
	directoryMode = 0o040777
	fileMode      = 0o100755
)

// addTree copies the host's file or directory to the path inside.
func (a *archive) addTree(inside, host string) error {
	host, err := filepath.EvalSymlinks(host)
	if err != nil {
		return err
	}
	return filepath.WalkDir(host, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		to := path.Join(inside, filepath.ToSlash(strings.TrimPrefix(name, host)))
		if entry.IsDir() {
			a.addDir(to)
			return nil
		}
		data, err := os.ReadFile(name)
		a.addFile(to, data)
		return err
	})
}

// addDir adds the parents first, since the kernel does not make them.
func (a *archive) addDir(name string) {
	if !a.dirs[name] {
		a.addDir(path.Dir(name))
		a.dirs[name] = true
		a.add(name[1:], directoryMode, nil)
	}
}

func (a *archive) addFile(name string, data []byte) {
	a.addDir(path.Dir(name))
	a.add(name[1:], fileMode, data)
}

func (a *archive) add(name string, mode int, data []byte) {
	a.buf.WriteString("070701")
	// inode, mode, uid, gid, links, time, size, four device numbers, name size, checksum
	for _, field := range []int{0, mode, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(name) + 1, 0} {
		fmt.Fprintf(&a.buf, "%08x", field)
	}
	for _, part := range [][]byte{[]byte(name + "\x00"), data} {
		a.buf.Write(part)
		for a.buf.Len()%4 != 0 {
			a.buf.WriteByte(0)
		}
	}
}

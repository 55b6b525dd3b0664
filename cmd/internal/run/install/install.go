// Package install copies a program into a folder, from which another container or user runs it.
package install

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/headroom/headroom/cmd/internal/ui/files"
	"github.com/headroom/headroom/internal/bytesize"
)

const (
	// mode lets any user run the copy, since the next container's user is unknown.
	mode        = 0o755
	draftPrefix = ".headroom-install-"
	// abandonedAfter is far longer than a live copy goes without a write.
	abandonedAfter = 10 * time.Minute
)

// Self returns a path from which the running program can be read.
func Self() (string, error) {
	// The link still leads to this program once its file has been replaced.
	const link = "/proc/self/exe"
	if _, err := os.Stat(link); err == nil {
		return link, nil
	}
	return os.Executable()
}

// Copy makes target an executable copy of source, whole or not at all. A process that runs the old target is not
// disturbed. If target is such a copy already, it writes nothing and returns false.
func Copy(source, target string) (copied bool, err error) {
	program, err := os.Open(source)
	if err != nil {
		return false, fmt.Errorf("cannot read the program to install: %w", err)
	}
	defer program.Close()
	info, err := program.Stat()
	if err != nil {
		return false, err
	}
	if err := checkTarget(target); err != nil {
		return false, err
	}
	dir := filepath.Dir(target)
	removeAbandoned(dir)
	if isCopy(target, io.NewSectionReader(program, 0, info.Size())) {
		return false, nil
	}
	if err := files.Replace(target, draftPrefix, mode, program); err != nil {
		return false, explain(err, dir, info.Size())
	}
	return true, nil
}

func checkTarget(target string) error {
	dir := filepath.Dir(target)
	switch info, err := os.Stat(dir); {
	case errors.Is(err, fs.ErrNotExist):
		// Making it would hide a mistyped mount: the copy would vanish with the init container.
		return fmt.Errorf("there is no folder %q: create it, or mount a volume there", dir)
	case err != nil:
		return explain(err, dir, 0)
	case !info.IsDir():
		return fmt.Errorf("%q is not a folder: name the folder that the program should go in", dir)
	}
	if info, err := os.Lstat(target); err == nil && info.IsDir() {
		return fmt.Errorf("%q is a folder, where the program should go: move it, or choose another place", target)
	}
	return nil
}

// removeAbandoned frees what a killed copy left behind.
func removeAbandoned(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), draftPrefix) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

func isCopy(target string, program *io.SectionReader) bool {
	info, err := os.Lstat(target)
	if err != nil || !info.Mode().IsRegular() || info.Size() != program.Size() {
		return false
	}
	if runtime.GOOS != "windows" && info.Mode().Perm()&mode != mode {
		return false
	}
	old, err := os.Open(target)
	if err != nil {
		return false
	}
	defer old.Close()
	have, want := sha256.New(), sha256.New()
	_, haveErr := io.Copy(have, old)
	_, wantErr := io.Copy(want, program)
	return haveErr == nil && wantErr == nil && bytes.Equal(have.Sum(nil), want.Sum(nil))
}

// explain gives the cause and the remedy, and leaves out the draft's name.
func explain(err error, dir string, size int64) error {
	errno, ok := errors.AsType[syscall.Errno](err)
	switch {
	case errors.Is(err, syscall.EROFS):
		return fmt.Errorf("%q is on a read-only file system: mount a writable volume there, such as an emptyDir", dir)
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return fmt.Errorf("%q is full: the program needs %s free there", dir, bytesize.Format(size))
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("this user may not write to %q: change the folder's owner or mode, or give the pod an fsGroup", dir)
	case ok:
		err = errno
	}
	return fmt.Errorf("cannot write to %q: %w", dir, err)
}

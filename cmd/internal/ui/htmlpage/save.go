package htmlpage

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/headroom/headroom/cmd/internal/ui/files"
)

// opening is how every page starts. It tells an earlier page from a file that must not be lost.
const opening = "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n<meta http-equiv=\"Content-Security-Policy\""

// Matches reports whether a file that begins with start is a page of this package's.
func Matches(start []byte) bool { return bytes.HasPrefix(start, []byte(opening)) }

// Check returns why Save would refuse path, so that a command can say so before its long work.
// A page replaces only an earlier page or an empty file.
func Check(path string) error {
	info, err := os.Stat(path)
	switch {
	case path == "":
		return errors.New("give a file's name, such as report.html")
	case errors.Is(err, fs.ErrNotExist):
		if folder, err := os.Stat(filepath.Dir(path)); err != nil || !folder.IsDir() {
			return fmt.Errorf("there is no folder %q: create it, or choose another", filepath.Dir(path))
		}
		return nil
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%q is a folder: give a file's name, such as report.html", path)
	case !info.Mode().IsRegular() || info.Size() == 0:
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	start, err := io.ReadAll(io.LimitReader(f, int64(len(opening))))
	if err == nil && !Matches(start) {
		err = fmt.Errorf("%q exists and is not a page of headroom's: give a new name for the page, such as report.html", path)
	}
	return err
}

// Save writes the page to a file that only its owner can read, whole or not at all.
// A device or a pipe, such as /dev/stdout, is written to as it is.
func (p Page) Save(path string) error {
	var page bytes.Buffer
	if err := errors.Join(Check(path), p.Write(&page)); err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, page.Bytes(), 0o600)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := files.Replace(path, ".headroom-page-", 0o600, &page); err != nil {
		return fmt.Errorf("cannot write %q: %w", path, files.Cause(err)) // not the draft's name
	}
	return nil
}

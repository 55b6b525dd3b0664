package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// An Output is a kind of file that a command writes. One replaces only an earlier one, or an empty file.
type Output struct {
	Noun, Example string // such as "page" and "report.html"
	Opening       string // how every one starts, which tells it from a file that must not be lost
}

// Check returns why Save would refuse path, so that a command can say so before its long work.
func (o Output) Check(path string) error {
	info, err := os.Stat(path)
	switch {
	case path == "":
		return fmt.Errorf("give a file's name, such as %s", o.Example)
	case errors.Is(err, fs.ErrNotExist):
		if folder, err := os.Stat(filepath.Dir(path)); err != nil || !folder.IsDir() {
			return fmt.Errorf("there is no folder %q: create it, or choose another", filepath.Dir(path))
		}
		return nil
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%q is a folder: give a file's name, such as %s", path, o.Example)
	case !info.Mode().IsRegular() || info.Size() == 0:
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	start, err := io.ReadAll(io.LimitReader(f, int64(len(o.Opening))))
	if err == nil && string(start) != o.Opening {
		err = fmt.Errorf("%q exists and is not a %s of headroom's: give a new name for the %[2]s, such as %s", path, o.Noun, o.Example)
	}
	return err
}

// Save puts what write writes in a file that only its owner can read, whole or not at all.
// A device or a pipe, such as /dev/stdout, is written to as it is.
func (o Output) Save(path string, write func(io.Writer) error) error {
	var content bytes.Buffer
	if err := errors.Join(o.Check(path), write(&content)); err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, content.Bytes(), 0o600)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := Replace(path, ".headroom-"+o.Noun+"-", 0o600, &content); err != nil {
		return fmt.Errorf("cannot write %q: %w", path, Cause(err)) // not the draft's name
	}
	return nil
}

// Package files reads and writes the files that a user names.
package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/headroom/headroom/internal/bytesize"
)

// Text returns r as UTF-8. A byte order mark, as Windows writes it, says if it is UTF-16, and is dropped.
// The reader repeats an error that it has returned.
func Text(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

// ReadText returns the Text of a file, and refuses one of more than most bytes. An error does not repeat the path.
func ReadText(path string, most int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, Cause(err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(Text(file), most+1))
	if int64(len(text)) > most {
		return nil, fmt.Errorf("it has more than %s", bytesize.Format(most))
	}
	return text, Cause(err)
}

// Replace writes a file whole or not at all, by renaming a draft beside it whose name starts with draftPrefix.
func Replace(path, draftPrefix string, mode fs.FileMode, content io.Reader) error {
	draft, err := os.CreateTemp(filepath.Dir(path), draftPrefix)
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	if _, err := io.Copy(draft, content); err != nil {
		return err
	}
	if err := errors.Join(draft.Chmod(mode), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

// Cause takes from an error the path that it repeats.
func Cause(err error) error {
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		return withPath.Err
	}
	return err
}

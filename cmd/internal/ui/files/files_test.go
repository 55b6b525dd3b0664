package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
)

func TestReadText(t *testing.T) {
	path := filepath.Join(t.TempDir(), "secret")
	if _, err := ReadText(path, 2); !errors.Is(err, fs.ErrNotExist) || strings.Contains(err.Error(), "secret") {
		t.Errorf("a missing file: %v", err)
	}
	for content, want := range map[string]string{
		"ab": "ab <nil>", "\ufeffab": "ab <nil>", "\xff\xfea\x00b\x00": "ab <nil>", "\xfe\xff\x00a\x00b": "ab <nil>",
		"abc": " it has more than 2 B",
	} {
		if err := Replace(path, ".draft-", 0o600, strings.NewReader(content)); err != nil {
			t.Fatal(err)
		}
		if text, err := ReadText(path, 2); fmt.Sprintf("%s %v", text, err) != want {
			t.Errorf("%q: got %q, %v", content, text, err)
		}
	}
}

func TestAFailedReplaceLeavesTheOldFileAlone(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	err := Replace(path, ".draft-", 0o600, io.MultiReader(strings.NewReader("new"), iotest.ErrReader(io.ErrUnexpectedEOF)))
	text, _ := os.ReadFile(path)
	if entries, _ := os.ReadDir(dir); err == nil || string(text) != "old" || len(entries) != 1 {
		t.Errorf("%v, %q, %v", err, text, entries)
	}
}

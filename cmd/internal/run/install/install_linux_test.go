package install

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

func write(t *testing.T, path, content string, mode os.FileMode) string {
	t.Helper()
	if err := errors.Join(os.WriteFile(path, []byte(content), mode), os.Chmod(path, mode)); err != nil {
		t.Fatal(err)
	}
	return path
}

func mustCopy(t *testing.T, source, target string) {
	t.Helper()
	if copied, err := Copy(source, target); !copied || err != nil {
		t.Fatalf("Copy = %v, %v", copied, err)
	}
}

// expectAlone checks that target has that content and the mode, and that no draft is left beside it.
func expectAlone(t *testing.T, target, content string) {
	t.Helper()
	info, err := os.Lstat(target)
	if err != nil {
		t.Fatal(err)
	}
	got, _ := os.ReadFile(target)
	entries, _ := os.ReadDir(filepath.Dir(target))
	if string(got) != content || info.Mode() != 0o755 || len(entries) != 1 {
		t.Errorf("got %.20q with mode %v among %v", got, info.Mode(), entries)
	}
}

func TestCopyReplacesWhatDiffers(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	source := write(t, filepath.Join(t.TempDir(), "source"), "new", 0o700)
	for name, prepare := range map[string]func(target string){
		"nothing":      func(string) {},
		"same size":    func(target string) { write(t, target, "old", 0o755) },
		"cut short":    func(target string) { write(t, target, "ne", 0o755) },
		"private mode": func(target string) { write(t, target, "new", 0o700) },
		"link":         func(target string) { os.Symlink(source, target) },
	} {
		t.Run(name, func(t *testing.T) {
			target := filepath.Join(t.TempDir(), "headroom")
			prepare(target)
			mustCopy(t, source, target)
			expectAlone(t, target, "new")
		})
	}
}

func TestCopyReplacesARunningProgram(t *testing.T) {
	cat, err := exec.LookPath("cat")
	if err != nil {
		t.Skip(err)
	}
	target := filepath.Join(t.TempDir(), "cat")
	mustCopy(t, cat, target)
	old := exec.Command(target)
	var out bytes.Buffer
	old.Stdout = &out
	in, _ := old.StdinPipe()
	if err := old.Start(); err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	mustCopy(t, write(t, filepath.Join(t.TempDir(), "source"), "new", 0o755), target)
	expectAlone(t, target, "new")
	io.WriteString(in, "alive")
	in.Close()
	if err := old.Wait(); err != nil || out.String() != "alive" {
		t.Errorf("the old program said %q: %v", &out, err)
	}
}

func TestCopiesAtOnce(t *testing.T) {
	content := strings.Repeat("program ", 1<<16)
	source, target := write(t, filepath.Join(t.TempDir(), "source"), content, 0o755), filepath.Join(t.TempDir(), "headroom")
	var copies sync.WaitGroup
	for range 4 {
		copies.Go(func() {
			if _, err := Copy(source, target); err != nil {
				t.Error(err)
			}
		})
	}
	copies.Wait()
	expectAlone(t, target, content)
}

func TestCopyRemovesOnlyAbandonedDrafts(t *testing.T) {
	dir, long := t.TempDir(), time.Now().Add(-time.Hour)
	os.Chtimes(write(t, filepath.Join(dir, draftPrefix+"dead"), "", 0o600), long, long)
	os.Chtimes(write(t, filepath.Join(dir, "other"), "", 0o600), long, long)
	write(t, filepath.Join(dir, draftPrefix+"live"), "", 0o600)
	mustCopy(t, filepath.Join(dir, "other"), filepath.Join(dir, "headroom"))

	var names []string
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if want := []string{draftPrefix + "live", "headroom", "other"}; !slices.Equal(names, want) {
		t.Errorf("left %q, want %q", names, want)
	}
}

func TestWarnsOfALoader(t *testing.T) {
	for segment, want := range map[elf.ProgType]bool{elf.PT_INTERP: true, elf.PT_LOAD: false} {
		header := elf.Header64{Version: 1, Phoff: 64, Phentsize: 56, Phnum: 1}
		copy(header.Ident[:], elf.ELFMAG+"\x02\x01\x01")
		var file bytes.Buffer
		binary.Write(&file, binary.LittleEndian, header)
		binary.Write(&file, binary.LittleEndian, elf.Prog64{Type: uint32(segment)})
		warnings := Warnings(write(t, filepath.Join(t.TempDir(), "headroom"), file.String(), 0o755))
		if got := strings.Contains(strings.Join(warnings, "\n"), "CGO_ENABLED=0"); got != want {
			t.Errorf("with %v: %q", segment, warnings)
		}
	}
}

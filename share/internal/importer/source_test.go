package importer

import (
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/headroom/headroom/share/internal/sqlitefile"
)

func TestALogBesideTheSource(t *testing.T) {
	old := newOldDB(t, 12)
	old.exec("PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0")
	copied := old.addFile("copied", 10)
	old.exec("PRAGMA wal_checkpoint(TRUNCATE)")
	logged := old.addFile("logged", picoChunk+1)

	for name, c := range map[string]struct {
		suffixes []string
		junkLog  bool
	}{
		"after a crash":      {suffixes: []string{"", "-wal", "-shm"}},
		"without its index":  {suffixes: []string{"", "-wal"}},
		"without its log":    {suffixes: []string{""}},
		"with only an index": {suffixes: []string{"", "-shm"}},
		"with a spent log":   {suffixes: []string{""}, junkLog: true},
	} {
		for _, mode := range []os.FileMode{0o755, 0o555} {
			t.Run(fmt.Sprint(name, " ", mode), func(t *testing.T) {
				dir, dst := t.TempDir(), newStore(t)
				path := filepath.Join(dir, "store.db")
				for _, suffix := range c.suffixes {
					data, err := os.ReadFile(old.path + suffix)
					check(t, err)
					check(t, os.WriteFile(path+suffix, data, mode&0o666))
				}
				if c.junkLog {
					check(t, os.WriteFile(path+"-wal", make([]byte, 5000), mode&0o666))
				}
				check(t, os.Chmod(dir, mode))
				defer os.Chmod(dir, 0o755)

				run(t, path, dst)
				wantFile(t, dst, "copied", copied)
				if len(c.suffixes) > 1 && c.suffixes[1] == "-wal" {
					wantFile(t, dst, "logged", logged)
				}
			})
		}
	}
	t.Run("in use", func(t *testing.T) {
		// Not through run: within one process the writer's connection shares its writable index with the importer's.
		dst := newStore(t)
		src, err := Open(t.Context(), old.path)
		check(t, err)
		_, err = src.CopyTo(t.Context(), dst, Options{})
		check(t, errors.Join(err, src.Close()))
		wantFile(t, dst, "logged", logged)
	})
}

func TestASourceThatChangesIsNotTrusted(t *testing.T) {
	old, dst := newOldDB(t, 2), newStore(t)
	old.addFile("first", 1)
	old.addFile("second", 1)
	src, err := Open(t.Context(), old.path)
	check(t, err)
	defer src.Close()
	report, err := src.CopyTo(t.Context(), dst, Options{Progress: func(int, int) { old.addFile("late", picoChunk) }})
	if !errors.Is(err, sqlitefile.ErrChanged) || report.Copied != 1 {
		t.Fatalf("error = %v, want ErrChanged after one file:\n%s", err, report)
	}
}

func TestOpenNamesWhatIsWrong(t *testing.T) {
	dir := t.TempDir()
	write := func(name string, data []byte) string {
		check(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
		return filepath.Join(dir, name)
	}
	old := newOldDB(t, 15)
	old.addFile("file", picoChunk)
	whole, err := os.ReadFile(old.path)
	check(t, err)
	write("hot.db-journal", []byte("unfinished"))
	for path, want := range map[string]string{
		filepath.Join(dir, "absent.db"): "no such file",
		dir:                             "not a file",
		write("empty.db", nil):          "not a database of PicoShare",
		write("text.db", []byte(strings.Repeat("text ", 200))): "not a SQLite database",
		write("cut.db", whole[:len(whole)/2]):                  "may be cut short",
		write("hot.db", whole):                                 "start PicoShare and stop it",
	} {
		if _, err := Open(t.Context(), path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Open(%s) = %v, want %q", filepath.Base(path), err, want)
		}
	}
}

// The sample was made by PicoShare itself, so it is not in the repository.
func TestPicoSharesOwnDatabase(t *testing.T) {
	dir := os.Getenv("HEADROOM_TEST_PICOSHARE")
	if dir == "" {
		dir = "../../../../shared/picoshare"
	}
	packed, err := os.Open(filepath.Join(dir, "current.db.gz"))
	if err != nil {
		t.Skip("set HEADROOM_TEST_PICOSHARE to a folder with current.db.gz and current.tsv (id, filename, size, sha256)")
	}
	defer packed.Close()
	unpacked, err := gzip.NewReader(packed)
	check(t, err)
	data, err := io.ReadAll(unpacked)
	check(t, err)
	path, dst := filepath.Join(t.TempDir(), "store.db"), newStore(t)
	check(t, os.WriteFile(path, data, 0o400))
	table, err := os.ReadFile(filepath.Join(dir, "current.tsv"))
	check(t, err)
	lines := strings.Split(strings.TrimSpace(string(table)), "\n")[1:]

	if report := run(t, path, dst); report.Copied != len(lines) || len(report.Notes)+len(report.Failed) > 0 {
		t.Errorf("want %d files and no remarks:\n%s", len(lines), report)
	}
	for _, want := range lines {
		id, _, _ := strings.Cut(want, "\t")
		file, err := dst.OpenFile(t.Context(), id)
		check(t, err)
		content, err := io.ReadAll(file)
		check(t, errors.Join(err, file.Close()))
		if got := fmt.Sprintf("%s\t%s\t%d\t%x", id, file.Entry.Name, len(content), sha256.Sum256(content)); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

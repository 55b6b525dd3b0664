package store

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A FROM scratch image, or one with a read-only root, has no folder for SQLite's temporary files.
func TestADeletionNeedsNoTemporaryFile(t *testing.T) {
	nameless := func() (n int) {
		links, _ := filepath.Glob("/proc/self/fd/*")
		if len(links) == 0 {
			t.Skip("this system does not list open files")
		}
		for _, link := range links {
			if target, _ := os.Readlink(link); strings.HasSuffix(target, " (deleted)") {
				n++
			}
		}
		return n
	}
	s := open(t, tempPath(t), Options{})
	put(t, s, Entry{Name: "small"}, []byte("x"))
	before := nameless()
	check(t, s.writer.write(t.Context(), record, func(tx tx) error {
		err := tx.exec("DELETE FROM entries")
		if nameless() > before { // a statement's journal stays open until the commit
			t.Error("SQLite has opened a temporary file")
		}
		return err
	}))
}

// SQLite takes a mode that it does not know for PASSIVE, which would copy and sync the log before every write.
func TestMeasuringTheLogCopiesNothing(t *testing.T) {
	s := open(t, tempPath(t), Options{})
	put(t, s, Entry{Name: "small"}, []byte("x"))
	size, pending, err := s.writer.checkpoint(s.writer.tx, "NOOP")
	check(t, err)
	if size == 0 || pending != size {
		t.Errorf("%d of the log's %d bytes are left to copy, want all", pending, size)
	}
}

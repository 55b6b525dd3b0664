package importer

import (
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/headroom/headroom/share/internal/store"
)

func TestWhatWasDeletedStaysDeleted(t *testing.T) {
	old, dst, ctx := newOldDB(t, 15), newStore(t), t.Context()
	old.addFile("deleted", 1)
	old.addFile("shortened", 1)
	old.exec("INSERT INTO guest_links (id) VALUES ('revoked')")
	run(t, old.path, dst)
	_, err := dst.UpdateEntry(ctx, "shortened", func(e *store.Entry) { e.Expires = today.Add(-time.Hour) })
	check(t, errors.Join(err, dst.DeleteEntry(ctx, "deleted"), dst.DeleteGuestLink(ctx, "revoked"), dst.Purge(ctx)))

	newer := old.addFile("newer", 1)
	wantText(t, run(t, old.path, dst), "verified: 1 ", "since an earlier import, left out: 2")
	if _, total, _ := dst.Entries(ctx, store.Page{}); total != 1 || wantFile(t, dst, "newer", newer).OwnerOnly {
		t.Errorf("%d files, want only the newer, and public", total)
	}
	if _, err := dst.GuestLink(ctx, "revoked"); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("the guest link is back: %v", err)
	}
}

// The first release imported the files kept and deleted, and the links link and revoked. The second of each was deleted.
func openSchema1(t *testing.T) *store.Store {
	packed, err := os.Open("../store/testdata/version1.db.gz")
	check(t, err)
	defer packed.Close()
	unpacked, err := gzip.NewReader(packed)
	check(t, err)
	content, err := io.ReadAll(unpacked)
	path := filepath.Join(t.TempDir(), "new.db")
	check(t, errors.Join(err, os.WriteFile(path, content, 0o600)))
	dst, err := store.Open(t.Context(), path, store.Options{})
	check(t, err)
	t.Cleanup(func() { check(t, dst.Close()) })
	return dst
}

func TestAGuestLinkAloneShowsAnImportUnderSchema1(t *testing.T) {
	old, dst := newOldDB(t, 15), openSchema1(t)
	deleted := old.addFile("deleted", 1)
	old.exec("INSERT INTO guest_links (id) VALUES ('link')")
	run(t, old.path, dst)
	if !wantFile(t, dst, "deleted", deleted).OwnerOnly {
		t.Error("the deleted file is public")
	}
}

func TestWhatWasDeletedUnderSchema1ComesBackClosed(t *testing.T) {
	dst, ctx := openSchema1(t), t.Context()
	check(t, errors.Join(dst.DeleteEntry(ctx, "kept"), dst.DeleteGuestLink(ctx, "link")))

	old := newOldDB(t, 15)
	old.addFile("kept", 1)
	deleted, newer := old.addFile("deleted", 1), old.addFile("newer", 1)
	old.exec(`UPDATE entries SET upload_time = '2099-01-01T00:00:00Z' WHERE id = 'newer';
		INSERT INTO guest_links (id, creation_time) VALUES ('link', '2022-03-04T05:06:07Z'), ('revoked', '2022-03-04T05:06:07Z')`)
	wantText(t, run(t, old.path, dst), "verified: 2 ", "may have been deleted here", "Guest links copied: 1")
	if !wantFile(t, dst, "deleted", deleted).OwnerOnly || wantFile(t, dst, "newer", newer).OwnerOnly {
		t.Error("the deleted file is public, or the newer one is not")
	}
	if link, err := dst.GuestLink(ctx, "revoked"); !link.Disabled {
		t.Errorf("the deleted link is %+v, %v", link, err)
	}
}

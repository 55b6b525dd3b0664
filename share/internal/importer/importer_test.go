package importer

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/share/internal/store"
)

func TestEverySchemaVersion(t *testing.T) {
	for version := range 16 {
		t.Run(fmt.Sprint(version), func(t *testing.T) {
			t.Parallel()
			old, dst, ctx := newOldDB(t, version), newStore(t), t.Context()
			long, short := old.addFile("long", picoChunk+1), old.addFile("short", 5)
			old.exec("UPDATE entries SET filename = 'résumé 日本語.txt', expiration_time = '2099-01-02T03:04:05Z' WHERE id = 'short'")
			want := store.Entry{ID: "short", Name: "résumé 日本語.txt", ContentType: "text/plain", Size: 5,
				Uploaded: time.Date(2022, 3, 4, 5, 6, 7, 0, time.UTC), Expires: time.Date(2099, 1, 2, 3, 4, 5, 0, time.UTC)}
			link := store.GuestLink{ID: "link", Label: "A friend", Created: want.Uploaded, Expires: want.Expires, MaxUploads: 2, Uploads: 1}
			settings := store.Settings{DefaultExpirationDays: 30}
			if version >= 3 {
				old.exec(`INSERT INTO guest_links VALUES ('link', 'A friend', NULL, 2, '2022-03-04T05:06:07Z', '2099-01-02T03:04:05Z'` +
					map[bool]string{true: ", '168h0m0s'"}[version >= 8] + map[bool]string{true: ", 1"}[version >= 10] + ")")
				old.exec("UPDATE entries SET guest_link_id = iif(id = 'short', 'link', iif(? < 9, '', NULL))", version)
				want.GuestLinkID = "link"
			}
			if version >= 4 {
				old.exec("UPDATE entries SET note = 'a note' WHERE id = 'short'")
				want.Note = "a note"
			}
			if version >= 6 {
				old.exec("UPDATE settings SET default_expiration_in_days = 7")
				settings.DefaultExpirationDays = 7
			}
			if version >= 7 {
				old.exec("INSERT INTO downloads VALUES ('short', '2023-01-01T00:00:00Z', '192.0.2.1', 'curl')")
				want.Downloads = 1
			}
			if version >= 8 {
				link.FileLifetime = 168 * time.Hour
			}
			link.Disabled = version >= 10

			if report := run(t, old.path, dst); report.Copied != 2 || len(report.Notes)+len(report.Failed) > 0 {
				t.Fatalf("report:\n%s", report)
			}
			if e := wantFile(t, dst, "long", long); !e.Expires.IsZero() || e.GuestLinkID != "" {
				t.Errorf("long = %+v, want no expiry and no link", e)
			}
			got := wantFile(t, dst, "short", short)
			if got.SHA256 = ""; got != want {
				t.Errorf("entry = %+v\nwant    %+v", got, want)
			}
			if got, err := dst.GuestLink(ctx, "link"); version >= 3 && got != link {
				t.Errorf("link = %+v, %v\nwant   %+v", got, err, link)
			}
			if got, err := dst.Settings(ctx); got != settings {
				t.Errorf("settings = %+v, %v; want %+v", got, err, settings)
			}
			history, _, err := dst.Downloads(ctx, "short", false, store.Page{})
			line := store.Download{Time: time.Date(2023, 1, 1, 0, 0, 0, 0, time.UTC), ClientIP: "192.0.2.1", UserAgent: "curl"}
			if err != nil || len(history) != int(want.Downloads) || version >= 7 && history[0] != line {
				t.Errorf("history = %v, %v", history, err)
			}
		})
	}
}

func TestDamageCostsOnlyTheDamagedFile(t *testing.T) {
	old, dst := newOldDB(t, 8), newStore(t)
	twice, exact := old.addFile("twice", picoChunk+9), old.addFile("exact", picoChunk)
	for _, id := range []string{"gap", "headless", "rivals", "cut"} {
		old.addFile(id, 2*picoChunk+9)
	}
	old.addFile("hollow", 0)
	old.addFile("expired", 1)
	old.exec(`INSERT INTO entries_data SELECT * FROM entries_data WHERE id = 'twice';
		INSERT INTO entries_data VALUES ('exact', 1, x''), ('rivals', 2, zeroblob(9)), ('orphan', 0, x'00'), (NULL, NULL, NULL);
		DELETE FROM entries_data WHERE id = 'gap' AND chunk_index = 1 OR id = 'headless' AND chunk_index = 0;
		UPDATE entries_data SET chunk = x'00' WHERE id = 'cut' AND chunk_index = 1;
		UPDATE entries SET guest_link_id = 'deleted', filename = NULL, content_type = NULL WHERE id = 'twice';
		UPDATE entries SET expiration_time = '2026-12-31T23:59:59Z' WHERE id = 'expired';
		INSERT INTO downloads VALUES ('orphan', '', '', ''), ('twice', 'some day', NULL, NULL)`)

	report := run(t, old.path, dst)
	wantText(t, report, `"gap.txt") was not copied: chunk 1 is missing`, `"headless.txt") was not copied: chunk 0 is missing`,
		"chunk 2 is there twice, with different bytes", `"cut.txt") was not copied: chunk 1 is cut short`, `"hollow.txt") has no content`,
		"chunks under 2 IDs, and downloads under 1", "Files expired, left out: 1", "Files that failed: 4")
	if e := wantFile(t, dst, "twice", twice); e.Name != "twice" || e.GuestLinkID != "" {
		t.Errorf("twice = %+v", e)
	}
	wantFile(t, dst, "exact", exact)
	if _, total, err := dst.Entries(t.Context(), store.Page{}); total != 2 {
		t.Errorf("%d files, %v; want 2", total, err)
	}
}

func TestNothingProtectedBecomesPublic(t *testing.T) {
	old, dst := newOldDB(t, 16), newStore(t)
	ownerOnly := map[string]bool{"null": false, "empty": false, "passphrase": true, "zero": true, "blob": true, "flag": true, "aside": true, "undated": true}
	for id := range ownerOnly {
		old.addFile(id, 1)
	}
	old.exec(`ALTER TABLE entries ADD Download_Passphrase TEXT; ALTER TABLE entries ADD is_private INTEGER DEFAULT 0;
		ALTER TABLE entries ADD "colour ""of"" icon" TEXT DEFAULT 'blue'; ALTER TABLE guest_links ADD password TEXT;
		UPDATE entries SET download_passphrase = CASE id WHEN 'empty' THEN '' WHEN 'passphrase' THEN 'open sesame' WHEN 'zero' THEN '0' WHEN 'blob' THEN x'0001' END;
		UPDATE entries SET is_private = 1 WHERE id = 'flag';
		UPDATE entries SET expiration_time = 'next week' WHERE id = 'undated';
		CREATE TABLE entry_passwords (entry_id TEXT, value TEXT); INSERT INTO entry_passwords VALUES ('aside', 'x');
		INSERT INTO guest_links (id, password, max_file_uploads) VALUES ('guarded', 'x', NULL), ('odd', NULL, 'many'), ('open', NULL, '')`)

	report := run(t, old.path, dst)
	wantText(t, report, `the column "entries.download_passphrase" is not known`, `entries.colour \"of\" icon`, `the table "entry_passwords"`,
		`"next week" is not a time`, "of them for the owner only: 6")
	if strings.Contains(report.String(), "sesame") {
		t.Errorf("the report shows a passphrase:\n%s", report)
	}
	for id, want := range ownerOnly {
		if e, err := dst.Entry(t.Context(), id); err != nil || e.OwnerOnly != want {
			t.Errorf("%s: OwnerOnly = %v, %v; want %v", id, e.OwnerOnly, err, want)
		}
	}
	for id, want := range map[string]bool{"guarded": true, "odd": true, "open": false} {
		if link, err := dst.GuestLink(t.Context(), id); err != nil || link.Disabled != want {
			t.Errorf("%s: Disabled = %v, %v; want %v", id, link.Disabled, err, want)
		}
	}
}

func TestAPassphraseSetBetweenTwoImports(t *testing.T) {
	old, dst := newOldDB(t, 16), newStore(t)
	data := old.addFile("later", 1)
	run(t, old.path, dst)
	old.exec("ALTER TABLE entries ADD download_passphrase TEXT; UPDATE entries SET download_passphrase = 'x'")
	wantText(t, run(t, old.path, dst), "was public here and is now for the owner only")
	if !wantFile(t, dst, "later", data).OwnerOnly {
		t.Error("the file is still public")
	}
}

func TestRunAgainAfterAnInterruption(t *testing.T) {
	old, dst := newOldDB(t, 15), newStore(t)
	first, second := old.addFile("first", 10), old.addFile("second", 20)
	old.addFile("taken", 30)
	old.exec(`WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 601)
		INSERT INTO downloads SELECT id, upload_time, '', '' FROM entries, n;
		UPDATE settings SET default_expiration_in_days = 36500`)

	src, err := Open(t.Context(), old.path)
	check(t, err)
	ctx, interrupt := context.WithCancel(t.Context())
	report, err := src.CopyTo(ctx, dst, Options{Now: today, Progress: func(int, int) { interrupt() }})
	check(t, src.Close())
	if !errors.Is(err, context.Canceled) || report.Copied != 1 {
		t.Fatalf("interrupted: %v\n%s", err, report)
	}
	if settings, _ := dst.Settings(t.Context()); !settings.DefaultNeverExpire {
		t.Errorf("settings = %+v, want never", settings)
	}
	chosen := store.Settings{DefaultExpirationDays: 3}
	check(t, dst.SetSettings(t.Context(), chosen))
	_, err = dst.Put(t.Context(), store.Entry{ID: "taken"}, strings.NewReader("another"))
	check(t, err)

	wantText(t, run(t, old.path, dst), "verified: 1 (20 bytes)", "already there: 1", "a file with other content has its ID")
	for id, data := range map[string][]byte{"first": first, "second": second} {
		wantFile(t, dst, id, data)
		if _, total, err := dst.Downloads(t.Context(), id, false, store.Page{}); total != 601 {
			t.Errorf("%s has %d downloads, %v; want 601", id, total, err)
		}
	}
	wantFile(t, dst, "taken", []byte("another"))
	if settings, _ := dst.Settings(t.Context()); settings != chosen {
		t.Errorf("settings = %+v, want the owner's %+v", settings, chosen)
	}
}

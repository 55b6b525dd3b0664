package store

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/share/internal/sqlitefile"
)

func makeDatabase(t *testing.T, statements string) string {
	path := tempPath(t)
	db, err := sql.Open("sqlite", sqlitefile.URI(path, "_pragma=synchronous(off)"))
	check(t, err)
	_, err = db.Exec(statements)
	check(t, err)
	check(t, db.Close())
	return path
}

// testdata/version1.sql is a database as the first release wrote it. It never changes.
func TestVersion1StillOpens(t *testing.T) {
	t.Parallel()
	dump, err := os.ReadFile("testdata/version1.sql")
	check(t, err)
	var c clock
	s, ctx := open(t, makeDatabase(t, string(dump)), Options{Now: c.now}), t.Context()

	wantContent(t, s, "abcdefghij", strings.NewReader("hello"))
	e, err := s.Entry(ctx, "abcdefghij")
	check(t, err)
	if e.Name != "héllo.txt" || !e.Expires.Equal(c.now().Add(time.Hour)) || e.GuestLinkID != "link" || !CheckPassphrase(e.PassphraseHash, "open") {
		t.Errorf("entry = %+v", e)
	}
	if link, err := s.GuestLink(ctx, "link"); link.FileLifetime != 24*time.Hour || link.Uploads != 1 {
		t.Errorf("link = %+v, %v", link, err)
	}
	_, err = s.AppendUpload(ctx, "upload", 3, strings.NewReader("def"))
	check(t, err)
	wantContent(t, s, "klmnopqrst", strings.NewReader("abcdef"))

	if old, fresh := schemaOf(t, s), schemaOf(t, open(t, tempPath(t), Options{})); old != fresh {
		t.Errorf("the schema changed without a migration:\n%s\n\n%s", old, fresh)
	}
}

func schemaOf(t *testing.T, s *Store) (text string) {
	check(t, s.readers.QueryRow("SELECT group_concat(sql, ';' ORDER BY name) FROM sqlite_schema").Scan(&text))
	return text
}

// releasedDatabase unpacks a file that the first release's own program wrote, by an import and through its routes.
func releasedDatabase(t *testing.T) (path string) {
	packed, err := os.ReadFile("testdata/version1.db.gz")
	check(t, err)
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	check(t, err)
	content, err := io.ReadAll(unpacked)
	check(t, err)
	path = tempPath(t)
	check(t, os.WriteFile(path, content, 0o600))
	return path
}

func TestTheFirstReleasesDatabaseOpensWhole(t *testing.T) {
	t.Parallel()
	s := open(t, releasedDatabase(t), Options{})
	wantReleasedContent(t, s)
	if n := count(t, s, "uploads"); n != 1 {
		t.Errorf("%d uploads: that of a deleted file is still there", n)
	}
}

func wantReleasedContent(t *testing.T, s *Store) {
	ctx := t.Context()
	wantIntact(t, s)
	wantContent(t, s, "kept", strings.NewReader("kept"))
	wantContent(t, s, "VDwZXZiAWW", strings.NewReader(strings.Repeat("0123456789", 20_000)))
	e, err := s.Entry(ctx, "VDwZXZiAWW")
	check(t, err)
	if e.Note != "für" || e.Expires.Year() != 2900 || e.MaxDownloads != 2 || e.Downloads != 1 || !CheckPassphrase(e.PassphraseHash, "open") {
		t.Errorf("entry = %+v", e)
	}
	check(t, s.ClaimSample(ctx, e.ID, 1, 1))
	wantError(t, s.ClaimSample(ctx, e.ID, 1, 1), ErrSampleLimit)
	link, _ := s.GuestLink(ctx, "link")
	settings, _ := s.Settings(ctx)
	if link.Label != "A friend" || settings.DefaultExpirationDays != 12 || count(t, s, "downloads") != 1 {
		t.Errorf("link = %+v, settings = %+v, or the history is lost", link, settings)
	}
	_, err = s.AppendUpload(ctx, "S9saP4ky5wpeLA3CeGHMnLK3YaJzV9KS", 3, strings.NewReader("def"))
	check(t, err)
	wantContent(t, s, "MxsN9USiz2", strings.NewReader("abcdef"))
}

func TestOpenChangesNothingThatItRefuses(t *testing.T) {
	t.Parallel()
	const picoShare = "CREATE TABLE entries (id); CREATE TABLE entries_data (id); PRAGMA user_version = 15"
	text := tempPath(t)
	check(t, os.WriteFile(text, bytes.Repeat([]byte("text "), 200), 0o600))
	for path, want := range map[string]string{
		makeDatabase(t, picoShare):                               "headroom-share import --db NEW.db",
		makeDatabase(t, "PRAGMA journal_mode = WAL; "+picoShare): "headroom-share import --db NEW.db",
		makeDatabase(t, "CREATE TABLE invoices (id)"):            "another program's",
		makeDatabase(t, fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, len(migrations)+1)): "upgrade headroom-share",
		text: "not a SQLite database",
	} {
		before, err := os.ReadFile(path)
		check(t, err)
		if _, err := Open(t.Context(), path, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
		after, err := os.ReadFile(path)
		check(t, err)
		if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 1 || !bytes.Equal(before, after) {
			t.Errorf("the refusal %q left %v, or other bytes", want, files)
		}
	}
}

func TestADatabaseThatLitestreamSetUpFirstStillShrinks(t *testing.T) {
	t.Parallel()
	s := open(t, makeDatabase(t, "PRAGMA journal_mode = WAL; CREATE TABLE _litestream_seq (id)"), Options{})
	var mode int
	if check(t, s.readers.QueryRow("PRAGMA auto_vacuum").Scan(&mode)); mode != 2 {
		t.Errorf("auto_vacuum = %d, want 2, which is incremental", mode)
	}
}

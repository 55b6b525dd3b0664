package store

import (
	"bytes"
	"database/sql"
	"fmt"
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

	schema := func(s *Store) (text string) {
		check(t, s.readers.QueryRow("SELECT group_concat(sql, ';' ORDER BY name) FROM sqlite_schema").Scan(&text))
		return text
	}
	if old, fresh := schema(s), schema(open(t, tempPath(t), Options{})); old != fresh {
		t.Errorf("the schema changed without a migration:\n%s\n\n%s", old, fresh)
	}
}

func TestOpenChangesNothingThatItRefuses(t *testing.T) {
	t.Parallel()
	const picoShare = "CREATE TABLE entries (id); CREATE TABLE entries_data (id); PRAGMA user_version = 15"
	text := tempPath(t)
	check(t, os.WriteFile(text, bytes.Repeat([]byte("text "), 200), 0o600))
	for path, want := range map[string]string{
		makeDatabase(t, picoShare):                                                                         "headroom-share import --db NEW.db",
		makeDatabase(t, "PRAGMA journal_mode = WAL; "+picoShare):                                           "headroom-share import --db NEW.db",
		makeDatabase(t, "CREATE TABLE invoices (id)"):                                                      "another program's",
		makeDatabase(t, fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = 2", applicationID)): "upgrade headroom-share",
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

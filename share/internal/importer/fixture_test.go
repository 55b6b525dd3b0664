package importer

import (
	"bytes"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/share/internal/sqlitefile"
	"github.com/headroom/headroom/share/internal/store"
)

const (
	picoChunk = 327_680
	never     = "2999-12-31T00:00:00Z"
)

var today = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// An oldDB is a database with the tables and columns that PicoShare had at one schema version.
type oldDB struct {
	t    testing.TB
	db   *sql.DB
	path string
}

func newOldDB(t testing.TB, version int) *oldDB {
	path := filepath.Join(t.TempDir(), "old #1 100%?.db")
	db, err := sql.Open("sqlite", sqlitefile.URI(path, "_pragma=synchronous(off)"))
	check(t, err)
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { db.Close() })
	o := &oldDB{t, db, path}

	chunkKey := ""
	switch {
	case version >= 15:
		chunkKey = ", PRIMARY KEY (id, chunk_index)"
	case version >= 3 && version <= 11:
		chunkKey = ", FOREIGN KEY (id) REFERENCES a_dropped_table (id)"
	}
	o.exec("CREATE TABLE entries (id TEXT PRIMARY KEY, filename TEXT, content_type TEXT, upload_time TEXT, expiration_time TEXT)")
	o.exec("CREATE TABLE entries_data (id TEXT, chunk_index INTEGER, chunk BLOB" + chunkKey + ")")
	changes := map[int]string{
		3: `CREATE TABLE guest_links (id TEXT PRIMARY KEY, label TEXT, max_file_bytes INTEGER, max_file_uploads INTEGER,
			creation_time TEXT, expiration_time TEXT); ALTER TABLE entries ADD guest_link_id TEXT`,
		4:  "ALTER TABLE entries ADD note TEXT",
		6:  "CREATE TABLE settings (id INTEGER PRIMARY KEY, default_expiration_in_days INTEGER); INSERT INTO settings VALUES (1, 30)",
		7:  "CREATE TABLE downloads (entry_id TEXT, download_timestamp TEXT, client_ip TEXT, user_agent TEXT)",
		8:  "ALTER TABLE guest_links RENAME expiration_time TO url_expiration_time; ALTER TABLE guest_links ADD file_expiration_time TEXT",
		10: "ALTER TABLE guest_links ADD is_disabled INTEGER NOT NULL DEFAULT 0",
	}
	for v := range version + 1 {
		if change, ok := changes[v]; ok {
			o.exec(change)
		}
	}
	o.exec(fmt.Sprint("PRAGMA user_version = ", version))
	return o
}

func (o *oldDB) exec(query string, args ...any) {
	o.t.Helper()
	_, err := o.db.Exec(query, args...)
	check(o.t, err)
}

// addFile writes the chunks last first, so that their order in the table says nothing.
func (o *oldDB) addFile(id string, size int) []byte {
	data := make([]byte, size)
	rand.NewChaCha8(sha256.Sum256([]byte(id))).Read(data)
	o.exec("INSERT INTO entries (id, filename, content_type, upload_time, expiration_time) VALUES (?, ?, 'text/plain', '2022-03-04T05:06:07Z', ?)",
		id, id+".txt", never)
	for i, chunk := range slices.Backward(slices.Collect(slices.Chunk(data, picoChunk))) {
		o.exec("INSERT INTO entries_data VALUES (?, ?, ?)", id, i, chunk)
	}
	return data
}

func newStore(t testing.TB) *store.Store {
	s, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "new.db"), store.Options{Now: func() time.Time { return today }})
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

// run imports path, and checks that nothing in its folder changed.
func run(t testing.TB, path string, dst *store.Store) Report {
	t.Helper()
	before := describeFolder(t, filepath.Dir(path))
	src, err := Open(t.Context(), path)
	check(t, err)
	report, err := src.CopyTo(t.Context(), dst, Options{Now: today})
	check(t, err)
	check(t, src.Close())
	if after := describeFolder(t, filepath.Dir(path)); after != before {
		t.Fatalf("the source changed from\n%s\nto\n%s", before, after)
	}
	return report
}

func describeFolder(t testing.TB, dir string) string {
	files, err := os.ReadDir(dir)
	check(t, err)
	var b strings.Builder
	for _, file := range files {
		info, err := file.Info()
		check(t, err)
		fmt.Fprintln(&b, file.Name(), info.Size(), info.ModTime())
	}
	return b.String()
}

func wantFile(t testing.TB, s *store.Store, id string, want []byte) store.Entry {
	t.Helper()
	file, err := s.OpenFile(t.Context(), id)
	if err != nil {
		t.Fatalf("%s: %v", id, err)
	}
	defer file.Close()
	got, err := io.ReadAll(file)
	check(t, err)
	if !bytes.Equal(got, want) || file.Entry.SHA256 != fmt.Sprintf("%x", sha256.Sum256(want)) {
		t.Fatalf("%s has other content: %d bytes, want %d", id, len(got), len(want))
	}
	return file.Entry
}

func wantText(t testing.TB, report Report, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(report.String(), part) {
			t.Errorf("the report lacks %q:\n%s", part, report)
		}
	}
}

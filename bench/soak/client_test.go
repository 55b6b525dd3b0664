package main

import (
	"database/sql"
	"errors"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/headroom/headroom/bench/internal/flagapi"
	"github.com/headroom/headroom/httpcompress"
)

func fakeServer(t *testing.T, h http.Handler) *server {
	fake := httptest.NewServer(h)
	t.Cleanup(fake.Close)
	s := &server{tally: newTally("fake", io.Discard), last: &life{url: fake.URL, client: fake.Client()}}
	s.life.Store(s.last)
	return s
}

func wantCounts(t *testing.T, name string, got *tally, want ...counter) {
	t.Helper()
	counts := map[counter]int64{}
	for _, c := range want {
		counts[c]++
	}
	if !maps.Equal(got.snapshot(), counts) {
		t.Errorf("%s: counted %v, want %v", name, got.snapshot(), counts)
	}
}

func answering(status int, retryAfter, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Retry-After", retryAfter)
		w.WriteHeader(status)
		io.WriteString(w, body)
	}
}

func hangingUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func TestFlagAnswersAreChecked(t *testing.T) {
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		killed  bool
		want    counter
	}{
		"right":                {flagapi.ServeQuery, false, answered},
		"wrong":                {answering(200, "", `{"match":true}`), false, wrongAnswer},
		"shed":                 {answering(503, "1", ""), false, shed},
		"a bare 503":           {answering(503, "", ""), false, undocumented},
		"500":                  {answering(500, "", ""), false, undocumented},
		"507":                  {answering(507, "", ""), false, undocumented},
		"a hang-up":            {hangingUp, false, undocumented},
		"a hang-up, by a kill": {hangingUp, true, cut},
	} {
		s := fakeServer(t, httpcompress.Handler(c.handler, httpcompress.MinSize(1)))
		s.last.doomed.Store(c.killed)
		flagClient{server: s}.evaluate(t.Context(), rand.New(rand.NewPCG(1, 1)))
		wantCounts(t, name, s.tally, c.want)
	}
}

func TestDownloadsAreChecked(t *testing.T) {
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		want    counter
	}{
		"whole":   {answering(200, "", "content"), downloaded},
		"changed": {answering(200, "", "contend"), lost},
		"short":   {answering(200, "", "con"), lost},
		"missing": {answering(404, "", "content"), lost},
	} {
		share := &shareClient{server: fakeServer(t, c.handler)}
		share.download(t.Context(), &file{id: "a", content: []byte("content")})
		wantCounts(t, name, share.tally, c.want)
	}
}

func TestOnlyAFullDiskExcusesA507(t *testing.T) {
	for changes, want := range []counter{undocumented, noSpace, undocumented} {
		share := &shareClient{server: fakeServer(t, answering(507, "", "")), disk: &disk{}}
		share.disk.changes.Store(int64(changes))
		share.uploadForm(t.Context(), share.ledger.begin([]byte("content")), pause{})
		wantCounts(t, "507", share.tally, want)
	}
}

func TestTheLinkOfADeletedFileIsTried(t *testing.T) {
	share := &shareClient{server: fakeServer(t, answering(200, "", "{}"))}
	share.ledger.begin([]byte("content")).state = gone
	if err := share.audit(t.Context(), true); err != nil {
		t.Fatal(err)
	}
	wantCounts(t, "audit", share.tally, reappeared, audits)
}

func TestTheListIsHeldAgainstTheLedger(t *testing.T) {
	content := []byte("content")
	whole := entry{ID: "a", Name: "file-0.bin", Size: len(content), SHA256: (&file{content: content}).hash()}
	half := entry{ID: "a", Name: whole.Name, Size: 3, SHA256: (&file{content: content[:3]}).hash()}
	for name, c := range map[string]struct {
		before, after fileState
		listed        []entry
		want          []counter
	}{
		"kept":                 {kept, kept, []entry{whole}, nil},
		"lost":                 {kept, kept, nil, []counter{lost}},
		"truncated":            {kept, kept, []entry{half}, []counter{lost}},
		"twice":                {kept, kept, []entry{whole, whole}, []counter{halfFile}},
		"a stranger":           {kept, kept, []entry{whole, {Name: "other"}}, []counter{halfFile}},
		"deleted":              {gone, gone, nil, nil},
		"back again":           {gone, gone, []entry{whole}, []counter{reappeared}},
		"refused, but there":   {absent, absent, []entry{whole}, []counter{halfFile}},
		"cut off, and whole":   {uncertain, kept, []entry{whole}, nil},
		"cut off, and missing": {uncertain, gone, nil, nil},
		"cut off, and half":    {uncertain, uncertain, []entry{half}, []counter{halfFile}},
	} {
		var l ledger
		f, counts := l.begin(content), newTally("share", io.Discard)
		f.id, f.state = "a", c.before
		l.reconcile(c.listed, counts)
		wantCounts(t, name, counts, c.want...)
		if f.state != c.after {
			t.Errorf("%s: the state is %d, want %d", name, f.state, c.after)
		}
	}
}

func TestADamagedDatabaseIsFound(t *testing.T) {
	share := &shareClient{server: &server{tally: newTally("share", io.Discard)}, database: filepath.Join(t.TempDir(), "share.db")}
	db, err := sql.Open("sqlite", share.database)
	if err != nil {
		t.Fatal(err)
	}
	_, err = db.Exec("PRAGMA page_size = 4096; CREATE TABLE t (b); INSERT INTO t VALUES (randomblob(20000))")
	if err := errors.Join(err, db.Close(), share.checkDatabase()); err != nil {
		t.Fatal(err)
	}
	wantCounts(t, "sound", share.tally, checked)

	pages, err := os.ReadFile(share.database)
	if err != nil {
		t.Fatal(err)
	}
	clear(pages[3*4096:][:4096])
	if err := errors.Join(os.WriteFile(share.database, pages, 0o600), share.checkDatabase()); err != nil {
		t.Fatal(err)
	}
	wantCounts(t, "damaged", share.tally, checked, corrupt)
}

func TestAMissingRecordingIsFound(t *testing.T) {
	s := &server{tally: newTally("share", io.Discard), recordings: t.TempDir(), last: &life{}}
	if err := s.openRecording(t.Context()); err != nil {
		t.Fatal(err)
	}
	wantCounts(t, "none", s.tally, unreadable)
}

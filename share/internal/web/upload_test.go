package web

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestUploadWithTheNoteOnEitherSide(t *testing.T) {
	s := newSite(t)
	content := noise(700_000)
	file, note := filePart("a.bin", "", content), fieldPart("note", "für 日本")
	for _, parts := range [][]string{{file, note}, {note, file}} {
		answer := s.owner.form(ownerPath, parts...).is(200).has("Content-Type", "application/json")
		equal(t, answer.text, regexp.MustCompile(`^\{"id":"[a-km-zA-HJ-NP-Z2-9]{10}"\}\n$`).MatchString(answer.text), true)
		e := s.entry(answer.id())
		equal(t, "entry", [3]any{e.Note, e.Expires.IsZero(), e.SHA256}, [3]any{"für 日本", true, fmt.Sprintf("%x", sha256.Sum256([]byte(content)))})
		equal(t, "content", s.anyone.get("/-"+e.ID).text == content, true)
	}
}

func TestRefusedUploadsStoreNothing(t *testing.T) {
	s := newSite(t)
	file := filePart("a.txt", "", "x")
	for _, query := range []string{"", "expiration=", "expiration=tomorrow", "expiration=2020-01-01T00:00:00Z", "lifetime=-1h", "lifetime=0",
		"expiration=" + s.now().Add(30*time.Minute).UTC().Format(time.RFC3339), "lifetime=1d&expiration=" + neverText, "lifetime=1d&passphrase=x"} {
		s.owner.form("/api/entry?"+query, file).is(400).has("Content-Type", "text/plain; charset=utf-8")
	}
	for why, parts := range map[string][]string{
		"empty":            {filePart("a.txt", "", "")},
		"has no file":      {fieldPart("note", "x")},
		"has a slash":      {filePart("a/b", "", "x")},
		"without its":      {filePart(`a\b`, "", "x")},
		"starts with two":  {filePart("..a", "", "x")},
		"has no name":      {filePart("", "", "x")},
		"256 bytes":        {filePart(strings.Repeat("é", 128), "", "x")},
		"501 bytes":        {file, fieldPart("note", strings.Repeat("x", 501))},
		"502 bytes":        {fieldPart("note", strings.Repeat("x", 502)), file},
		"Nothing was":      {file, file},
		"stored":           {file, fieldPart("note", strings.Repeat("x", 20_000))},
		"whole number":     {file, fieldPart("maxDownloads", "-1")},
		"Name that field ": {strings.Replace(file, `name="file"`, `name="upload"`, 1)},
	} {
		s.owner.form(ownerPath, parts...).is(400, why)
	}
	s.owner.do("POST", ownerPath, "x").is(400, "multipart/form-data")
	s.owner.asForm().do("POST", ownerPath, filePart("cut.bin", "", noise(300_000))).is(400, "Nothing was stored")
	equal(t, "files", len(s.entries()), 0)
	s.put(strings.Repeat("x", 255), "x", "note", strings.Repeat("x", 500))
}

func TestStalledUploadIsCutOff(t *testing.T) {
	s := newSite(t, func(c *Config) { c.Idle = 50 * time.Millisecond })
	stalled, sender := io.Pipe()
	defer sender.Close()
	go io.WriteString(sender, filePart("a.bin", "", noise(100_000)))
	s.owner.asForm().send("POST", ownerPath, stalled).is(408, "stood still")
	equal(t, "files", len(s.entries()), 0)
}

func TestSpellingsOfExpiry(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	noon := now.Add(12 * time.Hour)
	for query, want := range map[string]time.Time{
		"expiration=2030-01-01T12:00:00Z": noon, "expiration=2030-01-01t12:00:00.000z": noon,
		"expiration=2030-01-01T14:00:00%2B02:00": noon, "expiration=2030-01-01T14:00:00+02:00": noon,
		"expiration=2030-01-01+07:00:00-05:00": noon, "expiration=2030-01-01T01:00:00Z": now.Add(time.Hour),
		"expiration=" + neverText: {}, "expiration=9999-01-01T00:00:00Z": {},
		"expiration=2030-01-01T14:00:00+0200": noon,
		"lifetime=12H":                        noon, "lifetime=90s": now.Add(90 * time.Second), "lifetime=7d": now.Add(7 * day),
		"lifetime=Never": {}, "lifetime=876000h0m0s": {}, "lifetime=999999999d": {},
	} {
		got, _, err := requestedExpiry(must(url.ParseQuery(query)), now)
		equal(t, query, [2]any{got.from(now).UTC(), err}, [2]any{want, nil})
	}
}

func TestEditAndDelete(t *testing.T) {
	s := newSite(t)
	id := s.owner.form("/api/entry?lifetime=10m", filePart("a.txt", "", "x"), fieldPart("maxDownloads", "4")).id()
	path := "/api/entry/" + id
	s.owner.do("PUT", path, strings.Replace(s.owner.get(path).text, `"a.txt"`, `"b.txt"`, 1)).is(200)
	about(t, "expiry in its last hour", s.entry(id).Expires, s.now().Add(10*time.Minute))

	s.owner.do("PUT", path, `{"filename":"b.txt","ownerOnly":true}`).is(200)
	equal(t, "body", s.owner.do("PUT", path, `{"filename":"c.txt","expiration":"","note":"n"}`).is(200).text, "")
	e := s.entry(id)
	equal(t, "entry", [5]any{e.Name, e.Note, e.Expires.IsZero(), e.MaxDownloads, e.OwnerOnly}, [5]any{"c.txt", "n", true, int64(4), true})
	s.anyone.get("/-" + id).is(401)
	s.owner.get("/-" + id).is(200)

	for _, bad := range []string{`{}`, `{"filename":"a\nb"}`, `{"filename":"a","expiration":"soon"}`, `{"filename":"a","maxDownloads":-1}`, `{`} {
		s.owner.do("PUT", path, bad).is(400)
	}
	equal(t, "after refusals", s.entry(id), e)
	s.owner.do("DELETE", path, "").is(200)
	s.owner.do("DELETE", path, "").is(200)
	s.owner.do("PUT", path, `{"filename":"a"}`).is(404)
	s.anyone.get("/-" + id).is(404)
}

func TestSettings(t *testing.T) {
	s := newSite(t)
	s.owner.get("/").is(200, `selected>30 days`)
	for _, bad := range []string{`{}`, `{"defaultExpirationDays":3651}`, `{"defaultExpirationDays":"7"}`} {
		s.owner.do("PUT", "/api/settings", bad).is(400)
	}
	s.owner.do("PUT", "/api/settings", `{"defaultExpirationDays":3650}`).is(200)
	s.owner.get("/").is(200, `selected>10 years`)
	s.owner.do("PUT", "/api/settings", `{"defaultNeverExpire":true}`).is(200)
	s.owner.get("/").is(200, `selected>Never`)
	s.owner.get("/settings").is(200, `value="3650"`)
}

func FuzzFields(f *testing.F) {
	for _, seed := range []string{"2030-01-01 12:00:00 02:00", "7d", "a\"b%.txt", "\xff日本", "text/html; charset=\"\r\n\""} {
		f.Add(seed)
	}
	now := time.Date(2029, 1, 1, 0, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text string) {
		if at, err := parseTime("t", text, now); err == nil && !at.IsZero() && !at.After(now) {
			t.Errorf("a time in the past: %v", at)
		}
		if d, err := parseLifetime("t", text, time.Second); err == nil && d != 0 && (d < time.Second || d >= forever) {
			t.Errorf("a lifetime of %v", d)
		}
		if name, err := parseName(text); err == nil && (len(name) > maxNameBytes || strings.ContainsAny(name, "/\\\r\n")) {
			t.Errorf("the name %q", name)
		}
		if strings.ContainsAny(cleanType(text), "\r\n") {
			t.Errorf("the type %q", text)
		}
	})
}

package web

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/share/internal/store"
)

// eachWay sends one option with a file: in a form, on either side of the file, and as tus metadata.
func (s *site) eachWay(name, value string) []answer {
	file, field := filePart("a.txt", "", "x"), fieldPart(name, value)
	created := s.owner.create(resumablePath+"?lifetime=7d", 1, map[string]string{name: value})
	if created.StatusCode == 201 {
		s.owner.at(0).do("PATCH", s.location(created), "x").is(204)
	}
	return []answer{s.owner.form("/api/entry?lifetime=7d", field, file), s.owner.form("/api/entry?lifetime=7d", file, field), created}
}

func TestAnOptionIsHonouredOrRefused(t *testing.T) {
	s := newSite(t)
	for _, option := range [][2]string{
		{"password", "hunter2"}, {"private", ""}, {"expires", "1h"}, {"lifetime", "10m"}, {"expiration", neverText}, {"ownerOnly", "maybe"}, {"ownerOnly", ""},
	} {
		for _, refused := range s.eachWay(option[0], option[1]) {
			equal(t, "the answer repeats the value", strings.Contains(refused.is(400, option[0]).text, "hunter2"), false)
		}
	}
	file := filePart("a.txt", "", "x")
	for _, query := range []string{"&ownerOnly=true", "&Passphrase=x", "&note=x", "&lifetime=1h", "&a;passphrase=x", "&passphrase=%zz"} {
		s.owner.form("/api/entry?lifetime=7d"+query, file).is(400)
		s.owner.create(resumablePath+"?lifetime=7d"+query, 1, nil).is(400)
	}
	s.owner.form(ownerPath, fieldPart("maxDownloads", "9"), file, fieldPart("max_downloads", "1")).is(400, "twice")
	s.owner.tus().with("Upload-Length", "1", "Upload-Metadata", "passphrase eA==,passphrase").do("POST", resumablePath, "").is(400, "twice")
	s.anyone.form("/api/guest/"+s.guestLink(""), file, fieldPart("ownerOnly", "true")).is(400, "ownerOnly")
	equal(t, "files", len(s.entries()), 0)

	for option, holds := range map[[2]string]func(store.Entry) bool{
		{"ownerOnly", "true"}:    func(e store.Entry) bool { return e.OwnerOnly },
		{"owner-only", "Off"}:    func(e store.Entry) bool { return !e.OwnerOnly },
		{"Passphrase", "x"}:      func(e store.Entry) bool { return e.PassphraseHash != "" },
		{"max_downloads", "2"}:   func(e store.Entry) bool { return e.MaxDownloads == 2 },
		{"relativePath", "null"}: func(e store.Entry) bool { return e.Expires.Sub(e.Uploaded).Round(time.Hour) == 7*day },
	} {
		before := len(s.entries())
		s.eachWay(option[0], option[1])
		equal(t, option[0]+": files", len(s.entries()), before+3)
		for _, e := range s.entries()[:3] {
			equal(t, option[0], holds(e), true)
		}
	}
	about(t, "a lifetime in the form", s.entry(s.owner.form("/api/entry", fieldPart("lifetime", "1h"), file).id()).Expires, s.now().Add(time.Hour))
	guest := s.anyone.with("Accept", "application/json")
	about(t, "a guest's", s.entry(guest.form("/api/guest/"+s.guestLink(""), file, fieldPart("lifetime", "1h")).id()).Expires, s.now().Add(time.Hour))
}

func TestAnOptionWhereNoneIsReadIsRefused(t *testing.T) {
	s := newSite(t)
	started := s.location(s.owner.create(resumablePath, 1, nil))
	for _, header := range [][]string{{"Max-Downloads", "1"}, {"X-Passphrase", "x"}, {"Upload-Metadata", "ownerOnly dHJ1ZQ=="}} {
		s.owner.with(header...).form(ownerPath, filePart("a.txt", "", "x")).is(400, header[0])
		s.owner.with(header...).at(0).do("PATCH", started, "x").is(400, header[0])
		s.owner.with(header...).do("PUT", "/api/entry/any", `{"filename":"a"}`).is(400, header[0])
	}
	s.owner.with("Max-Downloads", "1").create(resumablePath, 1, nil).is(400, "Max-Downloads")
	s.owner.tus().with("Upload-Length", "1").do("POST", resumablePath, "passphrase=x").is(400, "body")
	equal(t, "files", len(s.entries()), 0)
	s.owner.with("Upload-Metadata", "filename YQ==").at(0).do("PATCH", started, "x").is(204)
}

func TestAPassphraseFromAFileCanBeTyped(t *testing.T) {
	s := newSite(t)
	path := "/-" + s.put("a.txt", "x", "passphrase", "\uFEFFpw\r\n")
	s.anyone.with("Authorization", "Basic OnB3").get(path).is(200) // :pw
	for _, passphrase := range []string{"\n", "two\nlines", "caf\xe9"} {
		for _, refused := range s.eachWay("passphrase", passphrase) {
			refused.is(400, "one line")
		}
	}
}

func TestJSONThatWouldBeDroppedIsRefused(t *testing.T) {
	s := newSite(t)
	path := "/api/entry/" + s.put("a.txt", "x")
	s.owner.do("PUT", path, `{"ownerOnly":true,"ownerOnly":false}`).is(400, "twice")
	s.owner.do("PUT", path, `{"passphrase":"x","Passphrase":""}`).is(400, "twice")
	s.owner.do("PUT", path, `{"filename":"a","password":"x"}`).is(400, "password")
	s.owner.do("PUT", path, `{"filename":"a","hasPassphrase":true}`).is(400, "hasPassphrase")
	s.owner.do("PUT", path+"?passphrase=x", `{"filename":"a"}`).is(400, "address")
	s.owner.do("POST", "/api/guest-links", `{"urlExpirationTime":"`+neverText+`","fileLifetime":"24h","maxUploads":1}`).is(400, "maxUploads")
}

func TestAnEditKeepsWhatItLeavesOut(t *testing.T) {
	s := newSite(t)
	before := s.entry(s.owner.form("/api/entry?lifetime=7d", filePart("a.txt", "", "x"), fieldPart("note", "n")).id())
	edit := func(body string) [3]any {
		s.owner.do("PUT", "/api/entry/"+before.ID, body).is(200)
		e := s.entry(before.ID)
		return [3]any{e.Name, e.Note, e.Expires}
	}
	for _, body := range []string{`{"filename":"a.txt","passphrase":"x"}`, `{"maxDownloads":1}`, `{"ownerOnly":true}`, `{"passphrase":null}`} {
		equal(t, body, edit(body), [3]any{"a.txt", "n", before.Expires})
	}
	equal(t, "an empty expiry", edit(`{"ownerOnly":true,"expiration":""}`), [3]any{"a.txt", "n", time.Time{}})
	edit(`{"lifetime":"1d"}`)
	about(t, "a lifetime", s.entry(before.ID).Expires, s.now().Add(day))
	equal(t, "PicoShare's fields alone", edit(`{"filename":"b.txt"}`), [3]any{"b.txt", "", time.Time{}})
}

func TestAFormPastItsLimitsIsExplainedToItsSender(t *testing.T) {
	s := newSite(t)
	path, file := "/api/guest/"+s.guestLink(""), filePart("a.txt", "", "x")
	for _, more := range []string{file, strings.Repeat(fieldPart("name", "x"), 40), fieldPart("name", strings.Repeat("x", 20_000))} {
		equal(t, "names our code", strings.Contains(s.anyone.form(path, file, more).is(400, "one file in each request").text, "UploadLimits"), false)
	}
}

func FuzzOptions(f *testing.F) {
	f.Add("Max_Downloads=1&passphrase=&passphrase=x")
	f.Fuzz(func(t *testing.T, query string) {
		sent, _ := url.ParseQuery(query)
		options, err := mergeOptions(sent)
		for name, values := range sent {
			for _, value := range values {
				if err == nil && value != "" && options.Get(optionName(name)) != value {
					t.Errorf("%q was accepted, and its %q is dropped", query, name)
				}
			}
		}
	})
}

func FuzzRepeatsInJSON(f *testing.F) {
	f.Add([]byte(`{"a":{"b":1,"b":2},"A":[]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		if !json.Valid(text) {
			return
		}
		if err := refuseRepeats(text); err != nil && !strings.Contains(err.Error(), "twice") {
			t.Errorf("%s: %v", text, err)
		}
	})
}

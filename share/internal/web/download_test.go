package web

import (
	"encoding/base64"
	"fmt"
	"io"
	"mime"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/share/internal/store"
)

func TestLinkForms(t *testing.T) {
	s := newSite(t)
	content := strings.Repeat("compressible ", 100)
	id := s.put("hello.txt", content)
	for _, form := range []string{"/-%s", "/!%s", "/%%21%s", "/-%s/", "/-%s/any name.png", "/!%s/a//b", "/-%s?x=1"} {
		answer := s.anyone.get(fmt.Sprintf(form, id)).is(200, content).has("Content-Disposition", `filename="hello.txt"`).
			has("Content-Security-Policy", "sandbox").has("X-Content-Type-Options", "nosniff").has("Content-Type", "text/plain; charset=utf-8")
		equal(t, "compressed", answer.Uncompressed, false)
	}
	for _, path := range []string{"/-", "/-aaaaaaaaaa", "/-" + id + "x", "/" + id} {
		s.anyone.get(path).is(404)
	}
	s.anyone.do("DELETE", "/-"+id, "").is(405)
}

func TestServedType(t *testing.T) {
	for _, c := range [][3]string{
		{"a.png", "image/x-mine", "image/x-mine"}, {"a.PNG", genericType, "image/png"}, {"a.png", "", "image/png"},
		{"a.png", "nonsense", "image/png"}, {"a", "", genericType}, {"a.WEBM", "", "video/webm"},
		{"a", "Text/Plain", "text/plain; charset=utf-8"}, {"a", "application/json", "application/json; charset=utf-8"},
		{"a", "text/csv; charset=latin1", "text/csv; charset=latin1"}, {"a", "text/xml", "text/xml"},
	} {
		equal(t, c[0]+" as "+c[1], servedType(store.Entry{Name: c[0], ContentType: c[1]}), c[2])
	}
}

func TestOnlyMediaKeepsOurOrigin(t *testing.T) {
	for contentType, keeps := range map[string]bool{
		"video/mp4": true, "Audio/MPEG; a=b": true, "application/ogg": true, "video/x+xml": false, "image/svg+xml": false, "text/html": false,
	} {
		equal(t, contentType, filePolicy(contentType), map[bool]string{true: "sandbox allow-same-origin", false: "sandbox"}[keeps])
	}
}

func TestNamesStayText(t *testing.T) {
	s := newSite(t)
	for _, name := range []string{"résumé 日本語 📄.txt", `say "hi"; filename=x.exe`, "100%41 + more.txt", "<img src=x>.txt"} {
		id := s.put(name, "x", "note", "</textarea><img src=y>")
		header := s.anyone.with("User-Agent", "<img src=z>").get("/-" + id).Header.Get("Content-Disposition")
		_, params, err := mime.ParseMediaType("inline; " + strings.TrimPrefix(header, "inline; "))
		equal(t, header, [2]any{params["filename"], err}, [2]any{name, nil})
		for _, page := range []string{"", "/" + id + "/info", "/" + id + "/edit", "/" + id + "/downloads", "/" + id + "/confirm-delete"} {
			html := s.owner.get("/files"+page).is(200).has("Content-Security-Policy", pagePolicy).text
			equal(t, "images in /files"+page, strings.Count(html, "<img"), 1)
		}
	}
}

func TestRangesAndConditions(t *testing.T) {
	s := newSite(t)
	content := noise(200_000)
	path := "/-" + s.put("a.bin", content)
	head := s.anyone.do("HEAD", path, "").is(200).has("Content-Length", "200000").has("Accept-Ranges", "bytes")
	tag := head.Header.Get("ETag")
	for ranges, want := range map[string]string{"0-0": content[:1], "-1": content[199_999:], "65000-140000": content[65000:140_001], "199990-": content[199_990:]} {
		equal(t, ranges, s.anyone.with("Range", "bytes="+ranges, "If-Range", tag).get(path).is(206).text == want, true)
	}
	s.anyone.with("Range", "bytes=0-9,150000-150009").get(path).is(206, content[:10], content[150_000:150_010])
	s.anyone.with("Range", "bytes=0-0"+strings.Repeat(",5-5", maxRanges)).get(path).is(200)
	s.anyone.with("Range", "bytes=200000-").get(path).is(416).has("Content-Range", "bytes */200000")
	s.anyone.with("Range", "bytes=0-0", "If-Range", `"other"`).get(path).is(200)
	s.anyone.with("If-None-Match", tag).get(path).is(304)
	s.anyone.with("If-Modified-Since", head.Header.Get("Last-Modified")).get(path).is(304)
	s.anyone.with("If-Match", `"other"`).get(path).is(412)
}

func TestLinkStopsWhenItExpires(t *testing.T) {
	s := newSite(t)
	path := "/-" + s.owner.form("/api/entry?lifetime=1h", filePart("a.txt", "", "x")).id()
	tag := s.anyone.get(path).is(200).has("Cache-Control", "private, no-cache").Header.Get("ETag")
	s.advance(time.Hour)
	s.anyone.with("If-None-Match", tag).get(path).is(404)
	s.anyone.with("Accept", "text/html").get(path).is(404, "<h1>")
}

func TestDownloadLimit(t *testing.T) {
	s := newSite(t, behindProxy)
	id := s.put("a.bin", noise(1000), "maxDownloads", "2")
	path := "/-" + id
	first, second, third := s.anyone.with("X-Forwarded-For", "192.0.2.1"), s.anyone.with("X-Forwarded-For", "192.0.2.2"), s.anyone

	tag := first.do("HEAD", path, "").is(200).has("Cache-Control", "no-store").Header.Get("ETag")
	first.with("If-None-Match", tag).get(path).is(304)
	first.with("Range", "bytes=5000-").get(path).is(416)
	s.owner.get(path).is(200)
	equal(t, "counted for no content, or for the owner", s.entry(id).Downloads, 0)

	first.with("Range", "bytes=1-").get(path).is(206)
	second.with("Range", "bytes=0-499").get(path).is(206)
	first.with("Range", "bytes=1-").get(path).is(410, "limit").has("Content-Range", "").has("ETag", "")
	third.with("Range", "bytes=500-").get(path).is(410)
	third.do("HEAD", path, "").is(410)
	second.with("Range", "bytes=500-").get(path).is(206)
	second.with("Range", "bytes=0-0").get(path).is(410)
	equal(t, "counted", s.entry(id).Downloads, 2)
	s.owner.get("/files/"+id+"/downloads").is(200, "192.0.2.1", "192.0.2.2", "<small>3</small>")
}

func TestRacersCannotPassTheDownloadLimit(t *testing.T) {
	s := newSite(t)
	path := "/-" + s.put("a.bin", noise(100_000), "maxDownloads", "3")
	statuses, seen := make(chan int), map[int]int{}
	for range 12 {
		go func() { statuses <- s.anyone.get(path).StatusCode }()
	}
	for range 12 {
		seen[<-statuses]++
	}
	equal(t, "statuses", fmt.Sprint(seen), "map[200:3 410:9]")
}

func TestLastDownloadResumes(t *testing.T) {
	s := newSite(t)
	content := noise(8 << 20)
	path := "/-" + s.put("a.bin", content, "maxDownloads", "1")
	dead := must(s.anyone.open("GET", path, nil)) // stays open, as after a change of network
	defer dead.Body.Close()
	start := must(io.ReadAll(io.LimitReader(dead.Body, 100_000)))
	rest := s.anyone.with("Range", "bytes=100000-").get(path).is(206).text
	equal(t, "content", string(start)+rest == content, true)
}

// The server sees no cut when buffers on the way take the whole file.
func TestADownloadThatWasAllSentResumes(t *testing.T) {
	s := newSite(t, behindProxy)
	content := noise(100_000)
	path := "/-" + s.put("a.bin", content, "maxDownloads", "1")
	s.anyone.get(path).is(200)
	s.anyone.with("Range", "bytes=20000-", "X-Forwarded-For", "192.0.2.1").get(path).is(410)
	s.anyone.with("Range", "bytes=0-").get(path).is(410)
	s.anyone.with("X-Forwarded-For", "192.0.2.1").do("HEAD", path, "").is(410)
	s.anyone.do("HEAD", path, "").is(200) // as wget -c --content-disposition begins
	s.anyone.with("Range", "bytes=20000-").get(path).is(206, content[20_000:])
	s.anyone.get(path).is(410)
}

func TestNobodyResumesAnothersDownloadThroughAnUndeclaredProxy(t *testing.T) {
	s := newSite(t)
	path := "/-" + s.put("a.bin", noise(1000), "maxDownloads", "1")
	recipient, stranger := s.anyone.with("X-Forwarded-For", "192.0.2.1"), s.anyone.with("X-Forwarded-For", "192.0.2.1, 192.0.2.2")
	recipient.get(path).is(200)
	stranger.with("Range", "bytes=1-").get(path).is(410)
	recipient.with("Range", "bytes=1-").get(path).is(206)
}

func TestPassphrase(t *testing.T) {
	s := newSite(t)
	id := s.put("private-name.txt", "content", "passphrase", "sé:same")
	path := "/-" + id
	with := func(passphrase string) client {
		return s.anyone.with("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(":"+passphrase)))
	}
	s.anyone.do("HEAD", path, "").is(401).has("ETag", "").has("Content-Disposition", "")
	s.anyone.with("Range", "bytes=0-1").get("/!" + id + "/x").is(401)
	with("sé:same").get(path).is(200, "content").has("Cache-Control", "no-store")

	browser := s.anyone.withJar().with("Accept", "text/html", "Content-Type", "application/x-www-form-urlencoded")
	form := browser.do("POST", path, "passphrase=wrong").is(401, "not the passphrase").has("WWW-Authenticate", "")
	equal(t, "the form names the file", strings.Contains(form.text, "private-name"), false)
	browser.do("POST", path, "passphrase=s%C3%A9:same").is(200, "content")
	s.owner.do("PUT", "/api/entry/"+id, `{"filename":"renamed.txt"}`).is(200)
	s.anyone.get(path).is(401)
	browser.get(path + "/name").is(200)

	s.advance(unlockLifetime)
	browser.get(path).is(401)
	s.advance(-unlockLifetime)
	must(s.store.UpdateEntry(t.Context(), id, func(e *store.Entry) { e.PassphraseHash = "another, and quick to check" }))
	browser.get(path).is(401)
	eventually(t, "a limit on guesses", func() bool { return with("guess").get(path).StatusCode == 429 })
	s.owner.do("PUT", "/api/entry/"+id, `{"filename":"renamed.txt","passphrase":""}`).is(200)
	s.anyone.get(path).is(200)
}

func TestLongListsComeInPages(t *testing.T) {
	s := newSite(t)
	id := s.put("a.txt", "x")
	for range pageSize + 1 {
		equal(t, "recording", s.store.RecordDownload(t.Context(), id, store.Download{ClientIP: "192.0.2.1"}), nil)
	}
	path := "/files/" + id + "/downloads"
	answer := s.owner.get(path).is(200, "1–100 of 101", `href="?page=2"`)
	equal(t, "compressed", answer.Uncompressed, true)
	s.owner.get(path+"?page=2").is(200, "101–101 of 101", `href="?page=1"`)
	s.owner.get(path+"?page=9").is(200, `href="?page=2"`)
	s.owner.get(path + "?page=0").is(400)
	equal(t, "lines for one address", strings.Count(s.owner.get(path+"?unique=true").text, "192.0.2.1"), 1)
}

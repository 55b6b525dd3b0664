package web

import (
	"regexp"
	"strings"
	"testing"
)

func TestEveryAddressHasTheBasePath(t *testing.T) {
	s := newSite(t, func(c *Config) { c.BasePath = "/a/share" })
	s.anyone.get(healthPath).is(200)
	s.url += "/a/share"
	id, link := s.put("a.txt", "x"), s.guestLink("")
	pages := []answer{s.anyone.get(""), s.anyone.with("Accept", "text/html").get("/-" + s.put("b.txt", "x", "passphrase", "x")),
		s.anyone.with("Accept", "text/html").get("/-" + s.put("c.txt", "x", "maxDownloads", "1"))}
	for _, path := range []string{"/login", "/files", "/files/ID/info", "/files/ID/edit", "/files/ID/downloads", "/files/ID/confirm-delete",
		"/guest-links", "/guest-links/new", "/settings", "/information", "/memory", "/g/" + link} {
		pages = append(pages, s.owner.get(strings.Replace(path, "ID", id, 1)).is(200))
	}
	for _, page := range pages {
		page.is(page.StatusCode, `href="/a/share/static/base.css"`)
		for _, address := range regexp.MustCompile(`="(?:http://[^/]*)?(/[^"]*)"`).FindAllStringSubmatch(page.text, -1) {
			equal(t, page.request+": "+address[0], strings.HasPrefix(address[1], "/a/share/"), true)
		}
	}
	s.owner.get("/api/entry/"+id).is(200, s.url+"/-"+id)
	equal(t, "where a doubled slash leads", s.owner.get("//files").Request.URL.Path, "/a/share/files")
	s.anyone.form("/api/guest/"+link, filePart("a.txt", "", "x")).is(200, s.url+"/-")
	s.owner.at(0).do("PATCH", s.location(s.owner.create(resumablePath, 1, nil)), "x").is(204)
	equal(t, "the cookie's path", s.anyone.do("POST", "/api/auth", `{"sharedSecretKey":"`+secret+`"}`).Cookies()[0].Path, "/a/share/")
}

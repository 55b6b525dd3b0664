package web

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestGuestLinkLimitsAreChecked(t *testing.T) {
	s := newSite(t)
	const valid = `{"urlExpirationTime":"` + neverText + `","fileLifetime":"24h0m0s","label":"","maxFileBytes":null,"maxFileUploads":null`
	equal(t, "length of the ID", len(s.owner.do("POST", "/api/guest-links", valid+"}").id()), 16)
	for _, member := range []string{`"urlExpirationTime":""`, `"urlExpirationTime":"2020-01-01T00:00:00Z"`, `"fileLifetime":"23h"`, `"fileLifetime":""`,
		`"maxFileBytes":1048575`, `"maxFileBytes":1.5`, `"maxFileUploads":0`, `"label":"` + strings.Repeat("x", 201) + `"`} {
		field, _, _ := strings.Cut(member[1:], `"`)
		s.owner.do("POST", "/api/guest-links", lastWins(valid+","+member+"}")).is(400, field)
	}
}

func TestGuestUpload(t *testing.T) {
	s := newSite(t, behindProxy)
	path, file := "/api/guest/"+s.guestLink(`,"fileLifetime":"48h","maxFileBytes":1048576`), filePart("a.txt", "", "x")
	text := s.anyone.with("Accept", "application/json, */*").form(path, file).is(200).text
	equal(t, "link", text, strings.Replace(s.url, "http:", "https:", 1)+"/-"+s.entries()[0].ID+"\r\n")

	guest := s.anyone.with("Accept", "application/json")
	for query, want := range map[string]time.Duration{
		"": 2 * day, "?expiration=" + neverText: 2 * day, "?lifetime=3d": 2 * day,
		"?expiration=" + s.now().Add(day).UTC().Format(time.RFC3339): day,
	} {
		about(t, query, s.entry(guest.form(path+query, file).id()).Expires, s.now().Add(want))
	}
	guest.form(path, filePart("full.bin", "", noise(1<<20))).is(200)
	guest.form(path, filePart("over.bin", "", noise(1<<20+1))).is(400, "larger")
	guest.with("Expect", "100-continue").form(path, filePart("far-over.bin", "", noise(2<<20))).is(400, "larger")
	guest.form(path, file, fieldPart("note", "hello")).is(400, "note")
	guest.form("/api/guest/aaaaaaaaaaaaaaaa", file).is(404)
	equal(t, "files", len(s.entries()), 6)
}

func TestInactiveGuestLinks(t *testing.T) {
	s := newSite(t)
	id := s.guestLink(`,"label":"private label","urlExpirationTime":"` + s.now().Add(day).Format(time.RFC3339) + `"`)
	admin, path, file := "/api/guest-links/"+id, "/api/guest/"+id, filePart("a.txt", "", "x")
	equal(t, "the guest sees the label", strings.Contains(s.anyone.get("/g/"+id).is(200).text, "private label"), false)
	s.owner.do("PUT", admin+"/disable", "").is(204)
	s.anyone.form(path, file).is(401)
	s.anyone.get("/g/" + id).is(410)
	s.owner.do("PUT", admin+"/enable", "").is(204)
	s.anyone.form(path, file).is(200)
	s.advance(day)
	s.anyone.form(path, file).is(401)
	s.owner.get("/guest-links").is(200, "Expired", "private label")
	s.owner.do("DELETE", admin, "").is(200)
	s.owner.do("DELETE", admin, "").is(200)
	s.owner.do("PUT", admin+"/enable", "").is(404)
	s.anyone.form(path, file).is(404)
	equal(t, "files", len(s.entries()), 1)
}

func TestGuestsRaceForTheLastUpload(t *testing.T) {
	s := newSite(t)
	path := "/api/guest/" + s.guestLink(`,"maxFileUploads":1`)
	body, sender := io.Pipe()
	slow := make(chan answer)
	go func() { slow <- s.anyone.asForm().send("POST", path, body) }()
	io.WriteString(sender, filePart("slow.bin", "", noise(200_000)))
	eventually(t, "the slow guest's bytes", func() bool { return must(s.store.Usage(t.Context())).PendingBytes > 0 })

	s.anyone.form(path, filePart("quick.txt", "", "x")).is(200)
	io.WriteString(sender, formEnd)
	sender.Close()
	(<-slow).is(401, "used up")
	equal(t, "files", len(s.entries()), 1)
}

func TestRefusalReachesAClientThatSendsEverythingFirst(t *testing.T) {
	s := newSite(t)
	const size = 32 << 20 // more than the sockets hold
	conn := must(net.Dial("tcp", strings.TrimPrefix(s.url, "http://")))
	defer conn.Close()
	fmt.Fprintf(conn, "POST /api/guest/%s HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n", s.guestLink(`,"maxFileBytes":1048576`), size)
	_, err := conn.Write(make([]byte, size))
	equal(t, "sending", err, nil)
	equal(t, "status", must(http.ReadResponse(bufio.NewReader(conn), nil)).StatusCode, 400)
}

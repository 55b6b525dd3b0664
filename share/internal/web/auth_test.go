package web

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/headroom/headroom/share/internal/web/throttle"
)

const login = `{"sharedSecretKey":"` + secret + `"}`

func TestLoginLastsThirtyDaysOrUntilLogout(t *testing.T) {
	s := newSite(t)
	s.anyone.do("POST", "/api/auth", `{"sharedSecretKey":"wrong"}`).is(401).has("Set-Cookie", "")
	for _, bad := range []string{"", "{}", "[]", `{"sharedSecretKey":1}`, strings.Repeat(" ", maxJSONBytes) + login} {
		s.anyone.do("POST", "/api/auth", bad).is(400)
	}
	session := func() client {
		answer := s.anyone.do("POST", "/api/auth", "\uFEFF"+login+"\r\n").is(200)
		c := answer.Cookies()[0]
		equal(t, "body and cookie", [6]any{answer.text, c.Name, c.MaxAge, c.HttpOnly, c.SameSite, c.Secure},
			[6]any{"", "sharedSecret", 30 * 86400, true, http.SameSiteLaxMode, false})
		return s.anyone.with("Cookie", c.Name+"="+c.Value)
	}
	first, second := session(), session()
	first.do("DELETE", "/api/auth", "").is(200)
	first.get("/api/entries").is(401)
	s.advance(29 * day)
	second.get("/api/entries").is(200)
	s.advance(day)
	second.get("/api/entries").is(401)
	equal(t, "Secure over TLS", s.anyone.with("X-Forwarded-Proto", "https").do("POST", "/api/auth", login).Cookies()[0].Secure, true)
}

func TestASecretWithBlanksAndOtherScripts(t *testing.T) {
	const secret = " -sé 日本 "
	s := newSite(t, func(c *Config) { c.Secret = secret })
	s.anyone.do("POST", "/api/auth", `{"sharedSecretKey":"`+secret+`"}`).is(200)
	s.anyone.do("POST", "/api/auth", `{"sharedSecretKey":"-sé 日本"}`).is(401)
	s.anyone.with("Authorization", "Bearer "+secret).get("/api/entries").is(200)
}

func TestNewSecretEndsLogins(t *testing.T) {
	s := newSite(t)
	cookie := s.anyone.do("POST", "/api/auth", login).Cookies()[0]
	for secret, want := range map[string]int{secret: 200, "another": 401} {
		restarted := must(New(t.Context(), s.store, Config{Secret: secret}))
		r, w := httptest.NewRequest("GET", "/api/entries", nil), httptest.NewRecorder()
		r.AddCookie(cookie)
		restarted.ServeHTTP(w, r)
		equal(t, secret, w.Code, want)
	}
}

func TestOwnersRoutesNeedTheOwner(t *testing.T) {
	s := newSite(t, func(c *Config) { c.Token = "" })
	s.owner = s.anyone.with("Authorization", "bearer "+secret)
	id, link := s.put("private-name.txt", "x"), s.guestLink("")
	for _, route := range []string{
		"POST " + ownerPath, "GET /api/entries", "GET /api/entry/" + id, "PUT /api/entry/" + id, "DELETE /api/entry/" + id,
		"POST /api/guest-links", "DELETE /api/guest-links/" + link, "PUT /api/guest-links/" + link + "/enable",
		"PUT /api/guest-links/" + link + "/disable", "PUT /api/settings", "POST /api/uploads",
		"GET /files", "GET /files/" + id + "/info", "GET /files/" + id + "/edit", "GET /files/" + id + "/confirm-delete",
		"GET /files/" + id + "/downloads", "GET /guest-links", "GET /guest-links/new", "GET /settings", "GET /information", "GET /memory",
	} {
		method, path, _ := strings.Cut(route, " ")
		for _, c := range []client{s.anyone, s.anyone.with("Authorization", "Bearer "), s.anyone.with("Cookie", "sharedSecret=made-up")} {
			equal(t, route+" names the file", strings.Contains(c.do(method, path, "{}").is(401).text, "private-name"), false)
		}
		if method == "GET" {
			s.owner.get(path).is(200)
		}
	}
	s.anyone.get("/").is(200, "Shared secret")
	s.anyone.get("/healthz").is(200, "ok")
}

func TestGuessesAreLimited(t *testing.T) {
	s := newSite(t, behindProxy)
	guesser := func(claimed string) client { return s.anyone.with("X-Forwarded-For", claimed+", 2001:db8::1") }
	session := guesser("").withJar()
	session.do("POST", "/api/auth", login).is(200)
	for range throttle.Burst / 2 {
		guesser("192.0.2.1").do("POST", "/api/auth", `{"sharedSecretKey":"wrong"}`).is(401)
		guesser("192.0.2.2").with("Authorization", "Bearer wrong").get("/api/entries").is(401)
		s.advance(-day) // so that a slow machine earns no further guess
	}
	answer := s.anyone.with("X-Forwarded-For", "2001:db8::2").do("POST", "/api/auth", login).is(429)
	equal(t, "Retry-After is set", answer.Header.Get("Retry-After") != "", true)
	session.get("/api/entries").is(200)
	s.anyone.with("X-Forwarded-For", "192.0.2.1").do("POST", "/api/auth", login).is(200)
	s.advance(day + throttle.Every) // past the last guess
	guesser("").do("POST", "/api/auth", login).is(200)
}

func TestCrossSiteRequestsAreRefused(t *testing.T) {
	s := newSite(t)
	browser := s.anyone.withJar()
	browser.do("POST", "/api/auth", login).is(200)
	file := filePart("a.txt", "", "x")
	browser.with("Origin", "https://other.example").form(ownerPath, file).is(403)
	browser.with("Sec-Fetch-Site", "same-site").form(ownerPath, file).is(403)
	browser.with("Origin", "null").do("DELETE", "/api/auth", "").is(403)
	equal(t, "files", len(s.entries()), 0)
	id := browser.with("Origin", s.url).form(ownerPath, file).id()
	s.anyone.with("Sec-Fetch-Site", "cross-site").get("/-" + id).is(200)
}

func TestClientAddress(t *testing.T) {
	for _, c := range []struct {
		proxy                   bool
		forwarded, history, key string
	}{
		{false, "203.0.113.7", "192.0.2.1", "192.0.2.1"},
		{true, "", "192.0.2.1", "192.0.2.1"},
		{true, "<b>", "192.0.2.1", "192.0.2.1"},
		{true, "203.0.113.7:4711", "203.0.113.7", "203.0.113.7"},
		{true, "198.51.100.1,203.0.113.7", "203.0.113.7", "203.0.113.7"},
		{true, "203.0.113.7, 10.0.0.2", "203.0.113.7", "10.0.0.2"},
		{true, "10.1.1.1, 10.0.0.2", "10.1.1.1", "10.0.0.2"},
		{true, "[2001:db8::7]:1", "2001:db8::7", "2001:db8::/64"},
	} {
		s, r := &Server{config: Config{BehindProxy: c.proxy}}, httptest.NewRequest("GET", "/", nil)
		r.Header.Set("X-Forwarded-For", c.forwarded)
		equal(t, c.forwarded, [2]string{s.clientIP(r), s.clientKey(r)}, [2]string{c.history, c.key})
	}
}

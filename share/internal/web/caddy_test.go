package web

import (
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// caddyOptions keep it on loopback, with a certificate that it makes itself and installs nowhere.
const caddyOptions = `{
	admin off
	log {
		level ERROR
	}
	default_bind 127.0.0.1
	local_certs
	skip_install_trust
	auto_https disable_redirects
}
`

// newProxiedSite puts Caddy before a site, with the docs' configuration for that base path and any more directives.
func newProxiedSite(t *testing.T, base, more string) *site {
	if os.Getenv("HEADROOM_TEST_LIMITS") != "1" {
		t.Skip("needs Caddy: set HEADROOM_TEST_LIMITS=1")
	}
	s := newSite(t, behindProxy, func(c *Config) { c.BasePath = base })
	documented := regexp.MustCompile("(?s)```caddyfile\n(.*?)```").FindAllStringSubmatch(string(must(os.ReadFile("../../docs/proxy.md"))), -1)
	config := documented[map[string]int{"": 0, "/share": 1}[base]][1]
	free := must(net.Listen("tcp", "127.0.0.1:0"))
	origin := "https://" + free.Addr().String()
	free.Close()
	config = strings.NewReplacer("share.example.com {", origin+" {\n"+more, "127.0.0.1:4001", strings.TrimPrefix(s.url, "http://")).Replace(config)

	home := t.TempDir()
	equal(t, "writing", os.WriteFile(filepath.Join(home, "Caddyfile"), []byte(caddyOptions+config), 0o600), nil)
	var log strings.Builder
	caddy := exec.CommandContext(t.Context(), "caddy", "run")
	caddy.Dir, caddy.Env, caddy.Stderr = home, []string{"HOME=" + home}, &log
	if err := caddy.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if caddy.Wait(); t.Failed() {
			t.Logf("Caddy's log:\n%.6000s", log.String())
		}
	})
	s.url = origin + base
	s.anyone.http.Transport.(*http.Transport).TLSClientConfig = &tls.Config{InsecureSkipVerify: true}
	eventually(t, "Caddy", func() bool {
		response, err := s.anyone.open("GET", healthPath, nil)
		return err == nil && response.Body.Close() == nil && response.StatusCode == 200
	})
	return s
}

func TestRealCutDownloadResumesThroughCaddy(t *testing.T) {
	s := newProxiedSite(t, "", "")
	for _, size := range []int{100_000, 1 << 20, 5 << 20, 40 << 20} {
		content := noise(size)
		id := s.put("a.bin", content, "maxDownloads", "1")
		var got []byte
		for c, cuts := s.anyone, 0; cuts < 3; cuts++ {
			response := must(c.open("GET", "/-"+id, nil))
			got = append(got, must(io.ReadAll(io.LimitReader(response.Body, 20_000)))...)
			response.Body.Close()
			c = s.anyone.with("Range", "bytes="+strconv.Itoa(len(got))+"-")
		}
		rest := s.anyone.with("Range", "bytes="+strconv.Itoa(len(got))+"-").get("/-" + id).is(206).text
		equal(t, "content, and downloads", [2]any{string(got)+rest == content, s.entry(id).Downloads}, [2]any{true, int64(1)})
		s.anyone.get("/-" + id).is(410)
	}
}

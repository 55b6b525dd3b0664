package web

import (
	"fmt"
	"strings"
	"testing"
)

func TestPreviewsGetNoBytesAndCountNothing(t *testing.T) {
	s := newSite(t)
	const content = "the one secret"
	path := "/-" + s.put("a.txt", content, "maxDownloads", "5")
	for _, agent := range []string{
		"Slackbot-LinkExpanding 1.0", "TelegramBot (like TwitterBot)", "Mozilla/5.0 (compatible; Discordbot/2.0)", "WhatsApp/2",
		"facebookexternalhit/1.1", "Mozilla/5.0 (Windows NT 10.0) Chrome/140.0", "Dendrite/0.13.8", "conduwuit/0.4.6", "matrix-media-repo",
		"NetworkingExtension/8620.2 Network/4277.82 iOS/18.3", "com.apple.WebKit.Networking/8617.1 CFNetwork/1490.0",
		"Microsoft Office Existence Discovery", "Unheard/1.0 (+https://chat.example)",
	} {
		// No success, since a script under such a name would save the answer as the file.
		s.anyone.with("User-Agent", agent, "Accept", "*/*").get(path).is(403, "?download")
		s.anyone.with("User-Agent", agent, "Range", "bytes=0-32768").get(path).is(403, "?download")
	}
	page := s.anyone.with("User-Agent", "unheard of", "Accept", "text/html,*/*").get(path).is(200, "5 downloads left")
	equal(t, "the page has the content", strings.Contains(page.text, content), false)
	s.anyone.with("User-Agent", "node-fetch/1.0 (+https://example.com)").get(path).is(200, content)
	s.anyone.with("User-Agent", "curl/8.14.1", "Accept", "*/*").get(path).is(200, content)
	s.anyone.with("User-Agent", "Mozilla/5.0 (Windows NT 10.0) WindowsPowerShell/5.1").get(path).is(200, content)
	s.anyone.with("User-Agent", "Java/21", "Accept", "text/html, */*").get(path).is(200, content)
	s.anyone.with("User-Agent", "Slackbot").get(path+"?download=1").is(200, content)
	s.anyone.with("User-Agent", "Slackbot").get(path + "?download=1").is(410)
	s.anyone.with("Accept", "text/html").get(path).is(410)
}

func TestProbesShareOneSmallAllowance(t *testing.T) {
	s := newSite(t, behindProxy)
	for _, size := range []int{10, 100, 200_000} {
		content := noise(size)
		id := s.put("a.bin", content, "maxDownloads", "1")
		var free int
		if size > maxSample {
			free = len(s.anyone.with("Range", fmt.Sprint("bytes=-", maxSample-3)).get("/-" + id).is(206).text)
		}
		for i := range 10 {
			probe := s.anyone.with("X-Forwarded-For", fmt.Sprint("192.0.2.", i), "Range", fmt.Sprintf("bytes=%d-%[1]d", i)).get("/-" + id)
			if probe.StatusCode != 403 {
				free += len(probe.is(206, content[i:i+1]).text)
			}
		}
		equal(t, "uncounted bytes, and downloads", [2]int{free, int(s.entry(id).Downloads)}, [2]int{min(maxSample, size/sampleShare), 0})
		s.anyone.get("/-"+id).is(200, content)
		s.anyone.with("Range", "bytes=0-0").get("/-" + id).is(410)
	}
}

func TestRangesPastTheAllowanceCount(t *testing.T) {
	s := newSite(t)
	content := noise(20_000)
	id := s.put("a.bin", content, "maxDownloads", "1")
	var got string
	for len(got) < len(content) {
		got += s.anyone.with("Range", fmt.Sprintf("bytes=%d-%d", len(got), len(got)+999)).get("/-" + id).is(206).text
	}
	equal(t, "content, and downloads", [2]any{got == content, s.entry(id).Downloads}, [2]any{true, int64(1)})
	s.anyone.with("Range", "bytes=0-").get("/-" + id).is(410)
}

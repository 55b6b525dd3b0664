package web

import (
	"fmt"
	"strings"
	"testing"
)

func TestPreviewsGetNoBytesAndCountNothing(t *testing.T) {
	s := newSite(t)
	const content = "the one secret"
	path := "/-" + s.put("a.txt", content, "maxDownloads", "4")
	for _, headers := range [][]string{
		{"User-Agent", "Slackbot-LinkExpanding 1.0", "Range", "bytes=0-32768"}, {"User-Agent", "TelegramBot (like TwitterBot)"},
		{"User-Agent", "Mozilla/5.0 (compatible; Discordbot/2.0)"}, {"User-Agent", "WhatsApp/2"}, {"User-Agent", "facebookexternalhit/1.1"},
		{"User-Agent", "Mozilla/5.0 (Windows NT 10.0) Chrome/140.0"}, {"User-Agent", "unheard of", "Accept", "text/html,*/*"},
	} {
		equal(t, headers[1]+" got the content", strings.Contains(s.anyone.with(headers...).get(path).is(200, "4 downloads left").text, content), false)
	}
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

package web

import (
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/share/internal/store"
)

func TestRealChromium(t *testing.T) {
	chromium := startChromium(t)
	for name, flow := range map[string]func(tab){
		"upload": uploadFlow, "late": lateFlow, "resume": resumeFlow, "manage": manageFlow, "guest": guestFlow,
		"recipient": recipientFlow, "media": mediaFlow,
	} {
		t.Run("caddy/"+name, func(t *testing.T) { flow(openTab(chromium, newProxiedSite(t, "", ""))) })
		t.Run("base path/"+name, func(t *testing.T) { flow(openTab(chromium, newProxiedSite(t, "/share", ""))) })
	}
	t.Run("no proxy", func(t *testing.T) { uploadFlow(openTab(chromium, newSite(t))) })
	t.Run("small bodies", func(t *testing.T) {
		cappedFlow(openTab(chromium, newProxiedSite(t, "", "request_body {\nmax_size 1MB\n}")))
	})
}

func uploadFlow(b tab) {
	t, s := b.t, b.site
	b.visit("/login")
	b.fill("secret", "wrong")
	b.click("#login button")
	b.awaitText("That is not the shared secret.")
	b.look("login")
	b.logIn("/login")
	b.look("upload")

	b.fill("lifetime", "168h0m0s", "note", "für <b>Jo</b>")
	b.pick(b.file(`résumé "日本語".txt`, "one"), b.file("empty.txt", ""))
	b.awaitDone(1)
	b.awaitText("The file is empty.")
	first := s.entries()[0]
	equal(t, "name and note", first.Name+first.Note, `résumé "日本語".txtfür <b>Jo</b>`)
	about(t, "expiry", first.Expires, s.now().Add(7*day))

	b.run(browser.SetPermission(&browser.PermissionDescriptor{Name: "clipboard-read"}, browser.PermissionSettingGranted).WithOrigin(b.eval("origin")))
	b.click("[data-state=done] .copy")
	b.awaitText("Copied")
	equal(t, "the clipboard", b.eval("navigator.clipboard.readText()"), s.url+"/-"+first.ID)

	dragged := &input.DragData{Items: []*input.DragDataItem{}, Files: []string{b.file("dropped.bin", "two")}, DragOperationsMask: 1}
	for _, step := range []input.DispatchDragEventType{input.DragEnter, input.DragOver, input.Drop} {
		b.run(input.DispatchDragEvent(step, 200, 200, dragged))
	}
	b.awaitDone(2)
	const paste = `document.body.dispatchEvent(new ClipboardEvent("paste", {bubbles: true, clipboardData: (d => (FILL, d))(new DataTransfer())}))`
	b.eval(strings.Replace(paste, "FILL", `d.items.add(new File(["three"], "image.png", {type: "image/png"}))`, 1))
	b.awaitDone(3)
	b.click("summary")
	b.fill("passphrase", "sésame", "maxDownloads", "2", "lifetime", "custom", "date", "2990-01-02T12:00")
	b.eval(strings.Replace(paste, "FILL", `d.setData("text/plain", "four")`, 1))
	b.look("upload-open")
	b.click("#send-text")
	b.awaitDone(4)

	entries := s.entries()
	for i, want := range []string{"four", "three", "two", "one"} {
		equal(t, entries[i].Name, s.owner.get("/-"+entries[i].ID).text, want)
	}
	equal(t, "limit and year", [2]int{int(entries[0].MaxDownloads), entries[0].Expires.Year()}, [2]int{2, 2990})
	s.anyone.get("/-" + entries[0].ID).is(401)

	b.click("#logout")
	b.await("document.querySelector('#login')")
	equal(t, "after logging out", b.eval("fetch('api/entries').then(r => r.status)"), "401")
}

// resumeFlow puts a proxy in the way that takes pieces of 2 MiB at most, then drops a connection, then stays down.
func resumeFlow(b tab) {
	t, s := b.t, b.site
	content := noise(7 << 20)
	path := b.file("holiday-film.mp4", content)
	var created, pieces atomic.Int32
	var down atomic.Bool
	s.between.Store(new(func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method == "POST" && strings.HasSuffix(r.URL.Path, resumablePath) {
			created.Add(1)
		}
		switch {
		case r.Method != "PATCH":
			return false
		case r.ContentLength > 2<<20:
			io.Copy(io.Discard, r.Body)
			w.WriteHeader(http.StatusRequestEntityTooLarge)
		case pieces.Add(1) == 2:
			panic(http.ErrAbortHandler)
		case down.Load() && r.Header.Get("Upload-Offset") != "0" && pieces.Load() > 3:
			io.Copy(io.Discard, r.Body)
			w.WriteHeader(http.StatusBadGateway)
		default:
			return false
		}
		return true
	}))
	down.Store(true)
	b.logIn("/")
	b.pick(path)
	b.awaitText("status 502. Trying again")
	b.look("upload-waiting")
	equal(t, "files before the end", len(s.entries()), 0)

	b.visit("/")
	down.Store(false)
	b.pick(path)
	b.awaitDone(1)
	equal(t, "uploads created", created.Load(), 1)
	equal(t, "content", s.anyone.get("/-"+s.entries()[0].ID).text == content, true)
}

func manageFlow(b tab) {
	t, s := b.t, b.site
	s.put("<img src=x onerror=alert(1)>"+strings.Repeat("long", 20)+".txt", "x", "note", "</bdi><script>alert(1)</script>")
	s.put("تقرير سنوي.pdf", noise(40_000), "passphrase", "x", "maxDownloads", "3")
	id := s.owner.form("/api/entry?lifetime=10m", filePart("Quarterly report.pdf", "", noise(300_000)), fieldPart("note", "For the auditors")).id()
	s.anyone.with("User-Agent", "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0").get("/-" + id)
	s.anyone.with("User-Agent", "curl/8.14.1").get("/-" + id)

	b.logIn("/files")
	b.awaitText("<img src=x onerror=alert(1)>")
	b.look("files")
	b.visit("/files/" + id + "/downloads")
	b.awaitText("Firefox")
	b.look("downloads")
	b.click("a[href='?unique=true']")
	b.await("document.querySelectorAll('tbody tr').length === 1")

	before := s.entry(id)
	b.visit("/files/" + id + "/edit")
	b.fill("filename", "a/b", "protection", "set", "passphrase", "open", "maxDownloads", "5")
	b.click("#edit button")
	b.awaitText("has a slash")
	b.look("edit")
	b.fill("filename", "Q3 report.pdf")
	b.click("#edit button")
	b.awaitText(before.SHA256)
	b.look("info")
	after := s.entry(id)
	equal(t, "edited", [4]any{after.Name, after.Note, after.Expires, after.MaxDownloads}, [4]any{"Q3 report.pdf", before.Note, before.Expires, int64(5)})
	s.anyone.get("/-" + id).is(401)

	b.visit("/files/" + id + "/confirm-delete")
	b.look("delete")
	b.click("#delete")
	b.await("location.pathname.endsWith('/files')")
	s.owner.get("/-" + id).is(404)

	b.visit("/settings")
	b.fill("days", "12")
	b.click("#settings button")
	b.awaitText("Saved")
	b.look("settings")
	b.visit("/")
	equal(t, "default expiry", b.eval("document.querySelector('option:checked').text"), "12 days")
	b.visit("/information")
	b.awaitText("in 2 files")
	b.look("information")
	t.Cleanup(must(headroom.Start(headroom.Options{Limit: 256 << 20})))
	b.visit("/memory")
	b.awaitText("Pressure is")
	b.look("memory")
}

func guestFlow(b tab) {
	t, s := b.t, b.site
	s.guestLink(`,"label":"Photos from the wedding"`)
	b.logIn("/guest-links/new")
	b.fill("label", "Accountant", "fileLifetime", "7d", "maxMiB", "1", "maxUploads", "1")
	b.look("guest-link-new")
	b.click("#guest-link button")
	b.awaitText("0 of 1 upload")
	b.click("[data-url$='/disable']")
	b.awaitText("Disabled")
	b.look("guest-links")
	b.click("[data-url$='/enable']")
	b.await("!document.body.innerText.includes('Disabled')")
	path := strings.TrimPrefix(b.eval("document.querySelector('a.name').href"), s.url)
	b.click("#logout")
	b.await("document.querySelector('#login')")

	b.visit(path)
	b.pick(b.file("large.bin", noise(1<<20+1)))
	b.awaitText("larger than this guest link allows")
	b.pick(b.file("receipt.txt", "paid"))
	b.awaitDone(1)
	b.look("guest")
	about(t, "expiry", s.entries()[0].Expires, s.now().Add(7*day))
	b.visit(path)
	b.awaitText("used up")
	b.look("guest-spent")
}

// lateFlow types protections after the files were chosen: one is there by then, and one is still on its way.
func lateFlow(b tab) {
	t, s := b.t, b.site
	b.logIn("/")
	b.pick(b.file("done.txt", "one"))
	b.awaitDone(1)
	b.awaitText("no passphrase")
	held := make(chan struct{})
	release := sync.OnceFunc(func() { close(held) })
	defer release()
	s.between.Store(new(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == "PATCH" {
			<-held
		}
		return false
	}))
	b.pick(b.file("slow.txt", "two"))
	b.click("summary")
	b.run(chromedp.SendKeys("[name=passphrase]", "late", chromedp.ByQuery))
	b.awaitText("30 days · passphrase")
	b.fill("passphrase", "late", "maxDownloads", "2")
	release()
	b.await("document.body.innerText.split('· passphrase · download limit 2').length === 3")
	b.look("upload-late")

	b.fill("passphrase", "", "passphrase", "for the next", "lifetime", "10m0s")
	b.awaitText("the files that you choose next")
	b.pick(b.file("next.txt", "three"))
	b.awaitDone(3)
	for _, e := range s.entries()[1:] {
		equal(t, e.Name, [2]any{store.CheckPassphrase(e.PassphraseHash, "late"), e.MaxDownloads}, [2]any{true, int64(2)})
		about(t, "expiry", e.Expires, s.now().Add(30*day))
	}
}

func cappedFlow(b tab) {
	content := noise(20 << 20)
	b.logIn("/")
	b.pick(b.file("film.bin", content))
	b.awaitDone(1)
	equal(b.t, "content", b.site.anyone.get("/-"+b.site.entries()[0].ID).text == content, true)
}

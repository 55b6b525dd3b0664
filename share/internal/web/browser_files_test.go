package web

import (
	"encoding/base64"
	"encoding/binary"
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
)

// peek is eval for a sandboxed page, which settles no promise.
func (b tab) peek(expression string) (result string) {
	b.t.Helper()
	b.run(chromedp.Evaluate("String("+expression+")", &result))
	return result
}

// putAs uploads a file with a type.
func (s *site) putAs(name, contentType, content string) (id string) {
	return s.owner.form(ownerPath, filePart(name, contentType, content)).id()
}

func recipientFlow(b tab) {
	t, s := b.t, b.site
	b.visit("/-" + s.put("plan.txt", "the secret plan", "passphrase", "sésame"))
	b.fill("passphrase", "wrong")
	b.click("#unlock button")
	b.awaitText("That is not the passphrase.")
	b.look("unlock")
	b.fill("passphrase", "sésame")
	b.click("#unlock button")
	b.awaitText("the secret plan")

	b.visit("/-" + s.putAs("a.txt", "text/plain", "für €5"))
	equal(t, "text", b.peek("document.characterSet + ' ' + document.body.innerText"), "UTF-8 für €5")

	const script = `<script>document.documentElement.setAttribute("ran", "yes")</script>`
	const image = `<svg xmlns="http://www.w3.org/2000/svg">` + script + `</svg>`
	for _, file := range [][2]string{{"page.html", script}, {"image.svg", image}} {
		b.visit("/-" + s.put(file[0], file[1]))
		equal(t, file[0]+": origin, and whether its script ran", b.peek(`origin + "," + document.documentElement.hasAttribute("ran")`), "null,false")
	}
	b.visit("/-" + s.putAs("page.mp4", "video/mp4", script))
	equal(t, "a page that poses as a film ran", b.peek(`document.documentElement.hasAttribute("ran")`), "false")

	saved := t.TempDir()
	b.run(browser.SetDownloadBehavior(browser.SetDownloadBehaviorBehaviorAllow).WithDownloadPath(saved))
	for name, passphrase := range map[string]string{"Quarterly report.pdf": "", "locked.pdf": "x"} {
		id := s.put(name, "once", "maxDownloads", "1", "passphrase", passphrase)
		b.visit("/-" + id)
		equal(t, "downloads after a look", s.entry(id).Downloads, 0)
		if passphrase == "" {
			b.look("confirm-download")
		} else {
			b.fill("passphrase", passphrase)
		}
		b.click("main button")
		eventually(t, "the saved file", func() bool {
			content, _ := os.ReadFile(filepath.Join(saved, name))
			return string(content) == "once"
		})
		equal(t, "downloads", s.entry(id).Downloads, 1)
	}
}

// recordFilm makes a WebM file of a second and a half, or more on a busy machine.
const recordFilm = `(async () => {
	const canvas = Object.assign(document.createElement("canvas"), {width: 64, height: 64}), pen = canvas.getContext("2d");
	const recorder = new MediaRecorder(canvas.captureStream(), {mimeType: "video/webm;codecs=vp8"});
	const recorded = new Promise((resolve) => (recorder.ondataavailable = (event) => resolve(event.data)));
	let started = false;
	recorder.onstart = () => (started = true);
	recorder.start();
	for (let frames = 0, i = 0; frames < 30; frames += started, i++) {
		pen.fillStyle = "hsl(" + 12 * i + " 80% 50%)";
		pen.fillRect(0, 0, 64, 64);
		await new Promise((resolve) => setTimeout(resolve, 50));
	}
	recorder.stop();
	return btoa(String.fromCharCode(...new Uint8Array(await (await recorded).arrayBuffer())));
})()`

// wave is ten minutes of sound, so that its end is reached only by a range.
func wave() string {
	const rate, size = 16_000, 600 * 16_000
	header := must(binary.Append([]byte("RIFF"), binary.LittleEndian, uint32(36+size)))
	header = must(binary.Append(append(header, "WAVEfmt "...), binary.LittleEndian, []uint32{16, 1 | 1<<16, rate, rate, 1 | 8<<16}))
	return string(must(binary.Append(append(header, "data"...), binary.LittleEndian, uint32(size)))) + noise(size)
}

func mediaFlow(b tab) {
	b.visit("/login")
	film := string(must(base64.StdEncoding.DecodeString(b.eval(recordFilm))))
	const player = "document.querySelector('video')"
	for _, file := range []struct{ name, content, seek string }{{"film.webm", film, "1"}, {"sound.wav", wave(), "590"}} {
		b.visit("/-" + b.site.put(file.name, file.content))
		b.await(player + ".readyState > 1 || " + player + ".error")
		if failure := b.peek(player + ".error?.message"); failure != "undefined" {
			b.t.Fatalf("%s: %s", file.name, failure)
		}
		b.peek(player + ".play()") // a sandbox allows no autoplay
		b.await(player + ".currentTime > 0.2")
		b.peek(player + ".pause()")
		b.peek(player + ".currentTime = " + file.seek)
		b.await("!" + player + ".seeking && " + player + ".currentTime === " + file.seek)
		b.peek(player + ".play()")
		b.await(player + ".currentTime > 0.1 + " + file.seek)
		equal(b.t, file.name+" has a picture", b.peek(player+".videoWidth") == "64", file.name == "film.webm")
	}
}

package web

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// A tab is a page of Chromium. An exception in it, or a breach of the content policy, fails the test.
type tab struct {
	t    *testing.T
	ctx  context.Context
	site *site
}

// startChromium returns a context from which each test opens a tab.
func startChromium(t *testing.T) context.Context {
	if os.Getenv("HEADROOM_TEST_LIMITS") != "1" {
		t.Skip("needs Chromium: set HEADROOM_TEST_LIMITS=1")
	}
	// Its sandbox is not available to root, nor in most containers.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath("chromium"), chromedp.NoSandbox, chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.IgnoreCertErrors, chromedp.Flag("autoplay-policy", "no-user-gesture-required"),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.WSURLReadTimeout(2*time.Minute))
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	browser, closeBrowser := chromedp.NewContext(allocator, chromedp.WithErrorf(func(string, ...any) {}))
	t.Cleanup(closeBrowser)
	if err := chromedp.Run(browser); err != nil {
		t.Fatal(err)
	}
	return browser
}

func openTab(browser context.Context, s *site) tab {
	t := s.t
	ctx, closeTab := chromedp.NewContext(browser)
	t.Cleanup(closeTab)
	chromedp.ListenTarget(ctx, func(event any) {
		switch event := event.(type) {
		case *runtime.EventExceptionThrown:
			t.Errorf("the page threw %v", event.ExceptionDetails)
		case *log.EventEntryAdded:
			if strings.Contains(event.Entry.Text, "Content Security Policy") {
				t.Errorf("the page broke its policy: %s", event.Entry.Text)
			}
		case *page.EventJavascriptDialogOpening:
			go chromedp.Run(ctx, page.HandleJavaScriptDialog(true))
		}
	})
	if err := chromedp.Run(ctx); err != nil {
		t.Fatal(err)
	}
	b := tab{t, ctx, s}
	b.run(emulation.SetFocusEmulationEnabled(true))
	return b
}

func (b tab) run(actions ...chromedp.Action) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, 2*time.Minute)
	defer cancel()
	if err := chromedp.Run(ctx, actions...); err != nil {
		b.t.Fatal(err)
	}
}

func (b tab) visit(path string) {
	b.t.Helper()
	b.run(chromedp.Navigate(b.site.url + path))
}

func (b tab) eval(script string) (result string) {
	b.t.Helper()
	b.run(chromedp.Evaluate(fmt.Sprintf("(async () => String(await (%s)))()", script), &result,
		func(p *runtime.EvaluateParams) *runtime.EvaluateParams { return p.WithAwaitPromise(true) }))
	return result
}

// await outlasts a navigation, during which there is no page to ask.
func (b tab) await(condition string) {
	b.t.Helper()
	eventually(b.t, condition, func() (holds bool) {
		return chromedp.Run(b.ctx, chromedp.Evaluate("document.readyState === 'complete' && Boolean("+condition+")", &holds)) == nil && holds
	})
}

func (b tab) awaitText(text string) {
	b.t.Helper()
	b.await(fmt.Sprintf("document.body.innerText.includes(%q)", text))
}

func (b tab) awaitDone(files int) {
	b.t.Helper()
	b.await(fmt.Sprintf("document.querySelectorAll('[data-state=done]').length === %d", files))
}

// click uses the mouse, so it fails for something that is hidden or covered.
func (b tab) click(selector string) {
	b.t.Helper()
	var at [2]float64
	b.run(chromedp.Evaluate(fmt.Sprintf(`{ const e = document.querySelector(%q); e.scrollIntoView({block: "center"});
		const r = e.getBoundingClientRect(); [r.x + r.width/2, r.y + r.height/2] }`, selector), &at))
	b.run(chromedp.MouseClickXY(at[0], at[1]))
}

// fill takes the names of fields and their values.
func (b tab) fill(namesAndValues ...string) {
	b.t.Helper()
	for i := 0; i < len(namesAndValues); i += 2 {
		b.eval(fmt.Sprintf(`Object.assign(document.querySelector("main [name=%s]"), {value: %q}).dispatchEvent(new Event("change", {bubbles: true}))`,
			namesAndValues[i], namesAndValues[i+1]))
	}
}

func (b tab) logIn(path string) {
	b.t.Helper()
	b.visit(path)
	b.fill("secret", secret)
	b.click("#login button")
	b.await("document.querySelector('#logout')")
}

func (b tab) file(name, content string) (path string) {
	path = filepath.Join(b.t.TempDir(), name)
	equal(b.t, "writing", os.WriteFile(path, []byte(content), 0o600), nil)
	return path
}

func (b tab) pick(paths ...string) {
	b.t.Helper()
	b.run(chromedp.SetUploadFiles("#picker", paths, chromedp.ByQuery))
}

// look checks that the page fits a phone. With HEADROOM_SCREENSHOTS naming a folder, it also saves it in each form.
func (b tab) look(name string) {
	b.t.Helper()
	folder := os.Getenv("HEADROOM_SCREENSHOTS")
	for _, form := range []struct {
		name, scheme string
		width        int64
	}{{"phone", "light", 360}, {"dark", "dark", 1000}, {"light", "light", 1000}} {
		if folder == "" && form.name == "dark" {
			continue
		}
		b.run(chromedp.EmulateViewport(form.width, 680))
		if form.name == "phone" && b.eval("(e => e.scrollWidth > e.clientWidth)(document.documentElement)") == "true" {
			b.t.Errorf("%s is wider than a phone", name)
		}
		if folder != "" {
			var png []byte
			b.run(emulation.SetEmulatedMedia().WithFeatures([]*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: form.scheme}}),
				chromedp.FullScreenshot(&png, 100))
			equal(b.t, "saving", os.WriteFile(filepath.Join(folder, name+"-"+form.name+".png"), png, 0o600), nil)
		}
	}
}

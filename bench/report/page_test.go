package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/headroom/headroom/bench/internal/cli"
)

const markup = `<script>alert(1)<img src=x onerror=alert(2)>"'&amp;<!--`

// A tab is a browser whose failures end a test.
type tab struct {
	*browser
	t *testing.T
}

func (b tab) do(actions ...chromedp.Action) {
	b.t.Helper()
	if err := chromedp.Run(b.ctx, actions...); err != nil {
		b.t.Fatal(err)
	}
}

// open shows the page of inputs.
func (b tab) open(inputs ...string) {
	b.t.Helper()
	page := filepath.Join(b.t.TempDir(), "report.html")
	if _, err := cli.Run(b.ctx, nil, append([]string{"doctor", "--html", page}, inputs...)...); err != nil {
		b.t.Fatal(err)
	}
	if _, err := b.load(page); err != nil {
		b.t.Fatal(err)
	}
}

func (b tab) value(expression string) (text string) {
	b.t.Helper()
	if err := b.evaluate("String("+expression+")", &text); err != nil {
		b.t.Fatal(err)
	}
	return text
}

// text returns that of all elements that match.
func (b tab) text(selector string) string {
	b.t.Helper()
	return b.value(fmt.Sprintf("[...document.querySelectorAll(%q)].map(e => e.textContent).join('|')", selector))
}

func (b tab) want(selector, part string) {
	b.t.Helper()
	if text := b.text(selector); !strings.Contains(text, part) {
		b.t.Errorf("%s lacks %q: it has %.300q", selector, part, text)
	}
}

func (b tab) press(selector string, keys ...string) {
	b.t.Helper()
	b.do(chromedp.Focus(selector, chromedp.ByQuery), chromedp.KeyEvent(strings.Join(keys, "")))
}

func TestRealPageInChromium(t *testing.T) {
	if os.Getenv("HEADROOM_TEST_LIMITS") != "1" {
		t.Skip("needs Chromium: set HEADROOM_TEST_LIMITS=1")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	defer cancel()
	browser, err := openBrowser(ctx)
	if err != nil {
		t.Fatal(err)
	}
	defer browser.close()
	recorded := t.TempDir()
	if err := (run{program: markup, leaker: "cache." + markup, lasts: 20 * time.Minute, stacks: 50}).record(recorded); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		name  string
		check func(tab)
	}{
		{"text", textStaysText}, {"timeline", timelineByKeyAndMouse}, {"flame", flameByKeyAndMouse},
		{"dark phone", darkAndNarrow}, {"other evidence", otherEvidence},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := tab{browser, t}
			b.open(recorded)
			c.check(b)
			if problems := b.takeProblems(); problems != nil {
				t.Errorf("the browser reports %q", problems)
			}
		})
	}
	t.Run("policy", func(t *testing.T) {
		b := tab{browser, t}
		b.value(`document.body.appendChild(document.createElement("script")).append("window.ran = true")`)
		if b.value("window.ran") != "undefined" || b.takeProblems() == nil {
			t.Error("a script that was added to the page was not refused and reported")
		}
	})
}

func textStaysText(b tab) {
	for _, selector := range []string{"h1", "main > .note", "#verdict .place", ".call.guilty", ".chosen", "details td"} {
		b.want(selector, markup)
	}
	if got := b.value(`document.querySelectorAll("script, img").length`); got != "2" {
		b.t.Errorf("%s scripts and images, want the page's own two", got)
	}
}

func timelineByKeyAndMouse(b tab) {
	const chart = "#timeline svg"
	b.want(chart+" text", "killed for lack of memory")
	b.want(chart+" text", "limit 512 MiB")
	if b.value(`document.querySelector(".collections").getAttribute("d")`) == "" {
		b.t.Error("no collection is marked")
	}
	b.press(chart, kb.Home)
	b.want(".moment", "03:00:00.000 UTC · 20m before the end")
	b.press(chart, kb.End, kb.ArrowLeft, kb.ArrowRight, kb.ArrowRight)
	b.want(".moment", "high pressure · 2026-03-01 03:20:00.000 UTC")
	b.press("#timeline button:last-child", kb.Enter)
	b.want("#timeline [aria-pressed=true]", "Last second")
	b.want(chart+" text", "end|−0.")
	b.press(chart, kb.Escape)
	b.want("#timeline [aria-pressed=true]", "All")

	whole := b.text(chart + " text")
	var x, y float64
	fmt.Sscan(b.value(`(s => (s.scrollIntoView(), s = s.getBoundingClientRect(), s.left + " " + s.top))(document.querySelector("svg"))`), &x, &y)
	b.do(chromedp.MouseEvent("mousePressed", x+300, y+100, chromedp.ButtonLeft, chromedp.ClickCount(1)),
		chromedp.MouseEvent("mouseReleased", x+400, y+100, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	if b.text(chart+" text") == whole || b.text("#timeline [aria-pressed=true]") != "" {
		b.t.Error("dragging did not zoom")
	}
}

func flameByKeyAndMouse(b tab) {
	b.want("#flame .choices button", "In use|Allocated|Growth")
	b.want(".chosen", "410 MiB")
	b.press(".graph", kb.ArrowRight, kb.Enter)
	b.want(".call.above", "all")
	if b.text(".call.guilty") != "" {
		b.t.Error("a call beside the one that was zoomed to is still drawn")
	}
	b.press(".graph", kb.Escape)
	// KeyEvent would type the slash even though the page has taken the key.
	b.do(input.DispatchKeyEvent(input.KeyDown).WithKey("/").WithText("/"), chromedp.KeyEvent("CACHE."))
	b.want(".found", "Found: 410 MiB")
	b.want(".call.match", markup)
	b.press("#flame input", "(")
	b.want(".found", "Nothing matches")
	b.press("#flame .choices button:last-child", " ")
	b.want(".about", "What grew")
	b.do(chromedp.Click(".call.guilty", chromedp.ByQuery))
	b.want(".call:not(.above)", markup)
	b.want(".call.above", "process0")
}

func darkAndNarrow(b tab) {
	const background = "getComputedStyle(document.body).backgroundColor"
	light := b.value(background)
	b.do(chromedp.EmulateViewport(360, 740),
		emulation.SetEmulatedMedia().WithFeatures([]*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}}))
	if b.value(background) == light {
		b.t.Error("the page is the same in the dark")
	}
	b.want(".moment", "in use")
	if got := b.value(`document.documentElement.scrollWidth <= 360 && document.querySelector("svg .kill").getAttribute("x1") < 360`); got != "true" {
		b.t.Error("the page or its chart is wider than a phone")
	}
}

func otherEvidence(b tab) {
	const cycle = "gc %d @%d.0s 1%%: 0.1+2+0.1 ms clock, 0.2+0/1/2+0.2 ms cpu, 80->82->40 MB, 84 MB goal, 0 MB stacks, 0 MB globals, 2 P\n"
	const status = "Name:\tapp\nPid:\t7\nVmSize:\t 900000 kB\nVmRSS:\t %d kB\nRssAnon:\t 9000 kB\nThreads:\t5\n"
	for _, c := range []struct {
		files          []string
		selector, want string
	}{
		{[]string{fmt.Sprintf(cycle+cycle+cycle, 1, 1, 2, 5, 3, 9)}, ".legend", "live heap40 MiB"},
		{[]string{fmt.Sprintf(status, 10240), fmt.Sprintf(status, 20480)}, ".moment", "20 MiB in use · 1.txt"},
		{[]string{fmt.Sprintf(status, 10240)}, "h2", "Where the memory went"},
	} {
		dir := b.t.TempDir()
		for i, text := range c.files {
			if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".txt")), []byte(text), 0o600); err != nil {
				b.t.Fatal(err)
			}
		}
		b.open(dir)
		b.want(c.selector, c.want)
	}
}

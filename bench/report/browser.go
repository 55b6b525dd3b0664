package main

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"sync"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// A browser is a Chromium with one tab, which can reach no host.
type browser struct {
	ctx   context.Context
	close func()

	mu       sync.Mutex
	page     string
	problems []string
}

func openBrowser(ctx context.Context) (*browser, error) {
	ctx, stop := chromedp.NewExecAllocator(ctx, slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.NoSandbox, // which is not available to root, nor in most containers
		chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"),
		chromedp.WSURLReadTimeout(patience),
		chromedp.WindowSize(1200, 900),
	})...)
	ctx, closeTab := chromedp.NewContext(ctx)
	b := &browser{ctx: ctx, close: func() { closeTab(); stop() }}
	chromedp.ListenTarget(ctx, b.note)
	if err := chromedp.Run(ctx, performance.Enable().WithTimeDomain(performance.EnableTimeDomainThreadTicks)); err != nil {
		b.close()
		return nil, fmt.Errorf("starting Chromium (apt-get install chromium): %w", err)
	}
	return b, nil
}

// note keeps what a page must never do: write to the console, fail, or ask for anything but itself.
func (b *browser) note(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		b.problems = append(b.problems, e.ExceptionDetails.Error())
	case *runtime.EventConsoleAPICalled:
		b.problems = append(b.problems, "console."+e.Type.String())
	case *log.EventEntryAdded:
		b.problems = append(b.problems, e.Entry.Text)
	case *network.EventRequestWillBeSent:
		if e.Request.URL != b.page && e.Request.URL != "data:," {
			b.problems = append(b.problems, "a request for "+e.Request.URL)
		}
	}
}

// takeProblems returns those since it was last called.
func (b *browser) takeProblems() (problems []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	problems, b.problems = b.problems, nil
	return problems
}

// load opens a file, and returns the milliseconds from the start of the navigation until a frame had been drawn after
// its script. That includes a round trip to the browser, so it errs on the long side.
func (b *browser) load(path string) (milliseconds float64, err error) {
	page := (&url.URL{Scheme: "file", Path: path}).String()
	b.mu.Lock()
	b.page = page
	b.mu.Unlock()
	if err := chromedp.Run(b.ctx, chromedp.Navigate(page)); err != nil {
		return 0, err
	}
	err = b.evaluate("performance.now()", &milliseconds)
	return milliseconds, err
}

// evaluate waits for two frames, so that what was pending has been drawn.
func (b *browser) evaluate(expression string, result any) error {
	script := "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done))).then(() => " + expression + ")"
	return chromedp.Run(b.ctx, chromedp.Evaluate(script, result, func(p *runtime.EvaluateParams) *runtime.EvaluateParams {
		return p.WithAwaitPromise(true)
	}))
}

// busy returns the milliseconds of CPU that the page's main thread has used.
func (b *browser) busy() (milliseconds float64, _ error) {
	err := chromedp.Run(b.ctx, chromedp.ActionFunc(func(ctx context.Context) error {
		metrics, err := performance.GetMetrics().Do(ctx)
		for _, metric := range metrics {
			if metric.Name == "TaskDuration" {
				milliseconds = 1000 * metric.Value
			}
		}
		return err
	}))
	return milliseconds, err
}

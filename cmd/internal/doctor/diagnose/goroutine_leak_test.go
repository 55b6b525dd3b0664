package diagnose

import (
	"fmt"
	"strings"
	"testing"
)

func TestGoroutineLeak(t *testing.T) {
	profileCheck(t, GoroutineLeak, []profileCase{
		{"old senders", profileCrowd(300, "chan send, 40 minutes", "main.ask"), "high main.ask"},
		{"growth", profileCrowd(100, "select", "main.watch") + profileCrowd(400, "select", "main.watch"), "high main.watch"},
		{"a pool", profileCrowd(512, "chan receive, 40 minutes", "main.run"), ""},
		{"idle connections", profileCrowd(3000, "IO wait, 9 minutes", "bufio.(*Reader).Peek", "net/http.(*conn).serve"), ""},
		{"a busy lock", profileCrowd(300, "sync.Mutex.Lock", "sync.(*Mutex).Lock", "main.add"), ""},
	})
}

func TestGoroutineLeakInPastes(t *testing.T) {
	count := func(second, goroutines int) pasteScrape {
		return pasteScrape{second, second / 10, second, 4 + goroutines/100, goroutines, 0}
	}
	sockets := func(n int, wait string) string {
		return pasteDump(pasteGroup{n, "IO wait" + wait, pasteReading + "chat.(*Peer).receive", "chat.Join"},
			pasteGroup{n, "select" + wait, "chat.(*Peer).transmit", "chat.Join"})
	}
	stats := func(heap, stacks int) string {
		return fmt.Sprintf(`{"HeapAlloc":%d,"Sys":%d,"StackInuse":%d}`+"\n", heap<<20, (2*heap+stacks)<<20, stacks<<20)
	}
	senders := func(n int) string { return pasteDump(pasteGroup{n, "chan send", "quote.Ask.func1", "quote.Ask"}) }
	pasteCheck(t, []pasteCase{
		{"three scrapes", pasteScrapes(count(60, 400), count(600, 2000), count(1200, 4000)), "goroutine_leak high"},
		{"two scrapes", pasteScrapes(count(60, 400), count(1200, 9000)), "goroutine_leak medium"},
		{"a few hundred that hold much", pasteScrapes(pasteScrape{60, 9, 99, 20, 20, 0}, pasteScrape{1200, 26, 1800, 230, 420, 0}), "goroutine_leak medium"},
		{"a steady crowd in scrapes", pasteScrapes(count(600, 6000), count(1200, 6100), count(1800, 5900)), "healthy medium"},
		{"stacks in MemStats", stats(8, 4) + stats(20, 30), "goroutine_leak medium"},
		{"stacks that are little beside the heap", stats(8, 4) + stats(400, 9), "heap_growth medium"},
		{"stacks in gctrace", strings.Replace(pasteTrace(0, pasteSpell{8, 9, 20, 90}), "160 MB goal, 0 MB", "160 MB goal, 30 MB", 1), "goroutine_leak medium"},
		{"open sockets", sockets(1200, ", 14 minutes"), "healthy medium"},
		{"sockets that pile up", sockets(200, "") + sockets(900, ", 14 minutes"), "goroutine_leak medium chat.(*Peer).receive"},
		{"a pool in a profile", pasteProfile(pasteGroup{512, "", "jobs.run", ""}, pasteGroup{1, "", "main.main", ""}), "healthy medium"},
		{"started in a loop of main's", pasteDump(pasteGroup{3000, "select", "main.watch.func1", "main.watch"}), "goroutine_leak medium main.watch.func1"},
		{"senders that stay", senders(900) + senders(901), "goroutine_leak high quote.Ask.func1"},
		{"tickers", pasteProfile(pasteGroup{90, "", "feed.Follow.func1", ""}) + pasteProfile(pasteGroup{2000, "", "feed.Follow.func1", ""}), "goroutine_leak high feed.Follow.func1"},
	})
}

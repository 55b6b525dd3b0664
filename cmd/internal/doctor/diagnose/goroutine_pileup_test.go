package diagnose

import (
	"fmt"
	"strings"
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/formats"
)

func TestGoroutinePileup(t *testing.T) {
	held := profileHeader + profileSite(40, 400, 400, "main.job")
	profileCheck(t, GoroutinePileup, []profileCase{
		{"a busy lock", profileCrowd(300, "sync.Mutex.Lock", "sync.(*Mutex).Lock", "main.add"), "high main.add"},
		{"no bound", profileCrowd(40, "runnable", "main.job") + held, "high main.job"},
		{"asleep in a helper", profileCrowd(40, "sleep", "time.Sleep", "main.backOff", "main.job") + held, "high main.job"},
		{"a few at a lock", profileCrowd(6, "sync.Mutex.Lock", "sync.(*Mutex).Lock", "main.add"), ""},
		{"others hold the memory", profileCrowd(40, "runnable", "main.other") + held, ""},
	})
}

func TestGoroutinePileupInPastes(t *testing.T) {
	const server = "net/http.(*Server).Serve"
	watched := pasteGroup{600, "IO wait", pasteReading + "net/http.(*connReader).backgroundRead", "net/http.(*connReader).startBackgroundRead"}
	stacks := func(goroutines int) string {
		return fmt.Sprintf("go_goroutines %d\ngo_memstats_heap_alloc_bytes 2e+06\ngo_memstats_stack_inuse_bytes 1e+08\ngo_memstats_sys_bytes 1.1e+08\n", goroutines)
	}
	pasteCheck(t, []pasteCase{
		{"scrapes that rise and fall", pasteScrapes(pasteScrape{60, 9, 99, 8, 12, 0}, pasteScrape{70, 16, 500, 200, 150, 0}, pasteScrape{300, 20, 600, 8, 12, 0}), "goroutine_pileup medium"},
		{"handlers at a full queue", pasteDump(pasteGroup{150, "chan send", "ingest.Accept" + pasteServed, server}), "goroutine_pileup medium ingest.Accept"},
		{"a slow backend", pasteDump(pasteGroup{700, "select", "net/http.(*persistConn).roundTrip net/http.(*Client).Do shop.price" + pasteServed, server}), "goroutine_pileup medium shop.price"},
		{"a database's pool", pasteDump(pasteGroup{400, "select", "database/sql.(*DB).conn shop.list" + pasteServed, server},
			pasteGroup{400, "IO wait", pasteReading + "net/http.(*connReader).backgroundRead", "net/http.(*connReader).startBackgroundRead"}), "goroutine_pileup high shop.list"},
		{"uploads", pasteDump(pasteGroup{40, "IO wait", pasteReading + "io.ReadAll store.save" + pasteServed, server}) +
			profileHeader + profileSite(40, 400, 900, "io.ReadAll", "store.save"), "goroutine_pileup high store.save"},
		{"handlers that wait for a result", pasteDump(pasteGroup{600, "select", "feed.Render" + pasteServed, server}, watched), "goroutine_pileup medium feed.Render"},
		{"hijacked connections", pasteDump(pasteGroup{600, "IO wait", pasteReading + "chat.talk" + pasteServed, server}), "healthy medium"},
		{"handlers that read from a backend", pasteDump(pasteGroup{600, "IO wait", pasteReading + "shop.ask" + pasteServed, server}, watched), "goroutine_pileup medium shop.ask"},
		{"deep stacks", stacks(200) + pasteProfile(pasteGroup{200, "", "time.Sleep tree.walk tree.walk", ""}), "goroutine_pileup medium tree.walk"},
		{"many small stacks", stacks(4000), "healthy medium"},
		{"quiet clients", pasteDump(pasteGroup{800, "IO wait", pasteReading + "main.talk", "main.listen"}), "healthy medium"},
	})
}

func TestPileupDividesMemoryAmongAllStepsOfACall(t *testing.T) {
	paste := pasteDump(pasteGroup{90, "runnable", "main.pack main.job", "main.main"}, pasteGroup{10, "sleep", "time.Sleep main.job", "main.main"}) +
		profileHeader + profileSite(100, 400, 400, "main.job")
	first := Diagnose(formats.ReadText("paste", paste)).Findings[0]
	if first.Kind != GoroutinePileup || !strings.Contains(first.Summary, "100 goroutines") || !strings.HasSuffix(first.Summary, "about 4 MiB") {
		t.Errorf("found %s: %s", first.Kind, first.Summary)
	}
}

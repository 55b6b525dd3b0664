package diagnose

import (
	"fmt"
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

func TestAllocChurn(t *testing.T) {
	profileCheck(t, AllocChurn, []profileCase{
		{"one function", profileHeader + profileSite(9, 2, 9000, "regexp.Compile", "main.match"), "high main.match"},
		{"much is kept", profileHeader + profileSite(900, 900, 2000, "main.load"), ""},
		{"the server itself", profileHeader + profileSite(9, 2, 9000, "net/http.readRequest"), ""},
	})
}

func TestAllocChurnInPastes(t *testing.T) {
	leading := profileHeader + profileSite(9, 8, 9000, "main.render")
	pasteCheck(t, []pasteCase{
		{"gctrace", pasteTrace(0, pasteSpell{200, 0.01, 6, 6}), "alloc_churn high"},
		{"a large heap", pasteTrace(0, pasteSpell{60, 0.2, 150, 150}), "alloc_churn medium"},
		{"scrapes", pasteScrapes(pasteScrape{10, 900, 5400, 6, 20, 0}, pasteScrape{70, 6900, 41400, 6, 20, 0}), "alloc_churn high"},
		{"one scrape", pasteScrapes(pasteScrape{70, 6900, 41400, 6, 20, 0}), "alloc_churn high"},
		{"an old program's scrapes", pasteScrapes(pasteScrape{900000, 90000, 540000, 6, 20, 0}, pasteScrape{900600, 90060, 540360, 6, 20, 0}), "healthy medium"},
		{"an old program's profile", leading + pasteTrace(0, pasteSpell{40, 30, 8, 8}), "healthy medium"},
		{"a large heap that a limit has collected often", profileHeader + profileSite(9000, 214, 4540, "main.load") +
			pasteTrace(255, pasteSpell{110, 0.08, 205, 205}), "healthy medium"},
		{"it explains no kill", usageKilledPod + leading, "alloc_churn medium main.render"},
		{"a listing", "Type: alloc_space\nShowing nodes accounting for 9GB, 90% of 10GB total\n flat flat% sum% cum cum%\n" +
			" 9GB 90.00% 90.00% 9GB 90.00% regexp.compile\n 0 0% 90.00% 9GB 90.00% main.match\n", "alloc_churn high main.match"},
	})
}

// profileBuffers is a profile of one line's buffers of 30 sizes, of each of which 20 are in use.
func profileBuffers(made int64) string {
	text := profileHeader
	for size := int64(1); size <= 30; size++ {
		text += fmt.Sprintf("20: %d [%d: %d] @ 0x%x\n#\t0x1\tmain.read+0x1\ta.go:10\n", 20*size<<18, made, made*size<<18, size)
	}
	return text
}

func TestAllocChurnOfBuffers(t *testing.T) {
	fallen := pasteTrace(0, pasteSpell{4, 1, 200, 2400}, pasteSpell{6, 2, 1400, 1400})
	profileCheck(t, AllocChurn, []profileCase{
		{"most are dropped", profileBuffers(50), "medium main.read"},
		{"a third are dropped, and the live heap has fallen", profileBuffers(30) + fallen, "medium main.read"},
		{"a third are dropped, and the live heap grows", profileBuffers(30) + pasteTrace(0, pasteSpell{40, 30, 200, 2400}), ""},
		{"a tenth are dropped", profileBuffers(22), ""},
		{"all are kept", profileBuffers(20), ""},
	})
}

func TestASliceOfSmallThingsThatGrowsIsNoBuffers(t *testing.T) {
	stack := evidence.Stack{{Function: "main.collect"}}
	x := sites{lead: heapUse{frame: &stack[0], objects: 1e6}}
	x.last.Sites = []evidence.HeapSite{{Stack: stack, Allocated: 1e8, AllocatedObjects: 1e6, InUse: 1e8, InUseObjects: 1e6}}
	for i := range int64(30) {
		x.last.Sites = append(x.last.Sites, evidence.HeapSite{Stack: stack, Allocated: (i + 1) << 20, AllocatedObjects: 1, InUseObjects: i / 29})
	}
	if got := x.bufferSizes(); got != 1 {
		t.Errorf("got %d sizes, of which one is in use", got)
	}
}

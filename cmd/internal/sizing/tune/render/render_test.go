package render_test

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/cmd/internal/sizing/tune"
	"github.com/headroom/headroom/cmd/internal/sizing/tune/render"
	"github.com/headroom/headroom/cmd/internal/sizing/tune/trial"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
)

const mib = 1 << 20

// fixed gives each limit one result.
type fixed struct{}

func (fixed) Run(_ context.Context, t tune.Trial) (tune.Run, error) {
	r := tune.Run{Outcome: tune.Finished, IsGo: true, Peak: t.Soft, Elapsed: 2 * time.Second, GC: tune.Collector{Traced: true, Cycles: 20}}
	switch t.Limit / mib {
	case 0:
		r.Peak = 400 * mib
	case 300:
		r.Elapsed, r.GC.Cycles = 2100*time.Millisecond, 30
	case 250:
		r.Elapsed, r.GC.Cycles = 3*time.Second, 120
	default:
		r.Outcome, r.Peak = tune.Killed, t.Limit
	}
	r.CPU, r.GC.CPU = r.Elapsed, time.Duration(r.GC.Cycles)*10*time.Millisecond
	r.GC.Marked, r.GC.MaxLive = int64(r.GC.Cycles)*200*mib, 200*mib
	return r, nil
}

func search(runner tune.Runner, repeats int, limits ...int64) render.Result {
	options := tune.DefaultOptions()
	options.Limits, options.GOGC, options.Repeats, options.Confirm = limits, []int{100}, repeats, repeats
	return render.Result{Report: tune.Search(context.Background(), runner, options), Program: "<app>", Enforcer: trial.Kernel, CPUs: 2}
}

func ExampleResult_WriteText() {
	search(fixed{}, 3, 200*mib, 250*mib, 300*mib).WriteText(os.Stdout, tty.Style{})
	// Output:
	//     Limit  GOMEMLIMIT  GOGC  Outcome   Runs     Peak    Time  Slower     CPU  GCs  In GC
	//      none           -     -  baseline     5  400 MiB  2.00 s       -  2.00 s   20    10%
	// > 300 MiB     270 MiB   100  ok           6  270 MiB  2.10 s     +5%  2.10 s   30    14%
	//   250 MiB     225 MiB   100  slow         3  225 MiB  3.00 s    +50%  3.00 s  120    40%
	//   200 MiB     180 MiB   100  killed       1  200 MiB  2.00 s       -  2.00 s   20    10%
	//   Figures are medians, ± half of the range. Slower compares them with the baseline's.
	//
	// Use a container of 300 MiB, 25% under the unlimited peak of 400 MiB
	//
	//   Slowdown     +5% (+3% to +7%) in time, with 10% allowed; the clock alone, against the nearest
	//                baselines, gave +5% (+3% to +7%)
	//   Confirmed    3 fresh runs, none killed; the highest peak was 270 MiB
	//   Floor        it kept its speed down to 300 MiB, and still finished in 250 MiB
	//   Measured     15 runs on 2 CPUs; the kernel enforced the limits, in a cgroup for each run
	//
	//   Environment  export GOMEMLIMIT=270MiB GOGC=100
	//   Docker       docker run --memory=300m --memory-swap=300m -e GOMEMLIMIT=270MiB -e GOGC=100 IMAGE
	//   Kubernetes   resources: {requests: {memory: 300Mi}, limits: {memory: 300Mi}}
	//                env: [{name: GOMEMLIMIT, value: "270MiB"}, {name: GOGC, value: "100"}]
	//   systemd      MemoryMax=300M
	//                MemorySwapMax=0
	//                Environment=GOMEMLIMIT=270MiB GOGC=100
}

func ExampleResult_WriteCSV() {
	search(fixed{}, 1, 200*mib).WriteCSV(os.Stdout)
	// Output:
	// run,phase,limit_bytes,GOMEMLIMIT,GOGC,HEADROOM_LIMIT,outcome,peak_bytes,seconds,cpu_seconds,collections,gc_cpu_share,live_heap_bytes,requests,errors,p99_seconds
	// 1,baseline,,,,,ok,419430400,2,2,20,0.1,209715200,,,
	// 2,list,209715200,180MiB,100,,killed,209715200,2,2,20,0.1,209715200,,,
}

func TestJSONKeepsTheContract(t *testing.T) {
	var out strings.Builder
	if err := search(fixed{}, 3, 300*mib).WriteJSON(&out); err != nil {
		t.Fatal(err)
	}
	var doc struct {
		Runs           []map[string]any `json:"runs"`
		Recommendation struct {
			LimitBytes int64             `json:"limit_bytes"`
			Env        map[string]string `json:"env"`
		} `json:"recommendation"`
	}
	err := json.Unmarshal([]byte(out.String()), &doc)
	if rec := doc.Recommendation; err != nil || len(doc.Runs) != 11 || rec.LimitBytes != 300*mib || rec.Env["GOMEMLIMIT"] != "270MiB" {
		t.Errorf("%v: %s", err, &out)
	}
}

func TestThePageKeepsTextAsText(t *testing.T) {
	result := search(fixed{}, 1, 200*mib)
	result.Problem.Text = "<script>alert(1)</script>"
	page, err := result.Page()
	var out strings.Builder
	if err == nil {
		err = page.Write(&out)
	}
	if html := out.String(); err != nil || strings.Contains(html, "<app>") || !strings.Contains(html, "&lt;script&gt;alert(1)") {
		t.Errorf("%v: %s", err, html)
	}
}

func TestProgressLeavesATerminalClean(t *testing.T) {
	var out strings.Builder
	search(&render.Progress{Runner: fixed{}, Out: &out, Width: 40}, 1, 300*mib)
	for line := range strings.SplitSeq(out.String(), "\r\x1b[K") {
		if len(line) >= 40 || strings.Contains(line, "\n") {
			t.Errorf("%q would wrap", line)
		}
	}
	if !strings.Contains(out.String(), "] run 2,") || !strings.HasSuffix(out.String(), "\r\x1b[K") {
		t.Errorf("%q", &out)
	}
}

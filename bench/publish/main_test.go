package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/bench/internal/meter"
	"github.com/headroom/headroom/bench/internal/output"
	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/bench/internal/target"
	"github.com/headroom/headroom/bench/internal/trial"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestThePageIsTheRenderingOfItsData(t *testing.T) {
	kept := files{filepath.Join("..", "..", dataFile), filepath.Join("..", "..", pageFile)}
	all, err := kept.load()
	check(t, err)
	got, err := os.ReadFile(kept.page)
	check(t, err)
	if len(all) == 0 && !bytes.HasPrefix(got, []byte("<!-- Generated")) {
		t.Skip("the page has never been generated")
	}
	want, err := render(all)
	check(t, err)
	if !bytes.Equal(got, want) {
		t.Errorf("%s is not what its template and data give: edit those, and run go run ./bench/publish -render", pageFile)
	}
	for name := range all {
		_, err := findSection(name)
		check(t, err)
	}
}

// series makes a run for each figure of CPU seconds, and a kill for a zero.
func series(workload string, p peer.Peer, seconds ...float64) trial.Series {
	s := trial.Series{Workload: workload, Peer: p, Limit: 256 * mib}
	for _, cpu := range seconds {
		run := trial.Trial{Outcome: trial.Finished, Report: meter.Report{Wall: time.Second, CPU: time.Duration(cpu * 1e9), Peak: 100 * mib}}
		if cpu == 0 {
			run.Outcome = trial.Killed
		}
		s.Trials = append(s.Trials, run)
	}
	return s
}

func read(t *testing.T, printed output.Results) (res result) {
	t.Helper()
	var text strings.Builder
	check(t, output.JSON(&text, printed))
	check(t, res.readRuns(text.String()))
	return res
}

func TestLossesFollowFromTheRows(t *testing.T) {
	all := results{
		"tight": read(t, output.Results{
			Series: []trial.Series{
				series("slower", peer.Default, 2, 2, 2), series("slower", peer.Automemlimit, 1, 1, 1), series("slower", peer.Headroom, 3, 3, 3),
				series("faster", peer.Default, 2, 2, 2), series("faster", peer.Headroom, 1, 1, 1),
				series("tied", peer.Default, 1, 1, 1), series("tied", peer.Headroom, 1.04, 1.04, 1.04),
				series("noisy", peer.Default, 1, 2, 3), series("noisy", peer.Headroom, 2.5, 2.5, 2.5),
				series("rescued", peer.Default, 0, 0, 0), series("rescued", peer.Headroom, 9, 9, 9),
				series("hopeless", peer.Default, 0, 0, 0), series("hopeless", peer.Headroom, 0, 0, 0),
				series("harmed", peer.Default, 1, 1, 1), series("harmed", peer.Headroom, 0, 0, 0),
			},
			Targets: []target.Verdict{{Target: "a hard one", Workload: "slower", Figure: "3.00", Status: target.Missed}, {Target: "an easy one", Status: target.Met}},
		}),
		"smallest": read(t, output.Results{Smallest: []trial.Search{
			{Workload: "types", Smallest: map[peer.Peer]int64{peer.Default: 0, peer.Automemlimit: 100 * mib, peer.Headroom: 120 * mib}},
		}}),
	}
	want := `| Section | Workload | Figure | Ours | Peers that are ahead | Times worse |
|---|---|---|---|---|---|
| [tight](#a-tight-heap) | harmed | Finished | headroom: 0/3, 3 killed | default: 3/3 | ∞ |
| [tight](#a-tight-heap) | slower | CPU s | headroom: 3 ±0% | automemlimit: 1 ±0%; default: 2 ±0% | 3 |
| [smallest](#the-smallest-container) | types | Smallest MiB | headroom: 120 | automemlimit: 100 | 1.20 |`
	if got := (page{all}).Losses(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if got := (page{all}).Missed(); !strings.Contains(got, "| slower | a hard one | 3.00 |") || strings.Contains(got, "easy") {
		t.Errorf("missed targets:\n%s", got)
	}
}

func TestAFailedSectionLosesNothing(t *testing.T) {
	dir := t.TempDir()
	to := files{filepath.Join(dir, "rows.json"), filepath.Join(dir, "page.md")}
	run := func(args string, seconds float64, failing string) error {
		opts, err := parseFlags(strings.Fields(args), io.Discard)
		check(t, err)
		return publish(t.Context(), opts.sections, func(_ context.Context, s section) (result, error) {
			if s.name == failing {
				return result{}, errors.New("no Docker")
			}
			return read(t, output.Results{Series: []trial.Series{series("work of "+s.name, peer.Headroom, seconds)}}), nil
		}, to, io.Discard)
	}
	if err := run("-render", 0, ""); err == nil {
		t.Error("it rendered a page of nothing")
	}
	check(t, run("-slow", 1, ""))
	if err := run("-only import,sweep,harm", 2, "sweep"); err == nil || !strings.HasSuffix(err.Error(), "-only sweep") {
		t.Errorf("got %v", err)
	}
	all, err := to.load()
	check(t, err)
	text, err := os.ReadFile(to.page)
	check(t, err)
	for _, s := range sections {
		want := 1.0
		if s.name == "import" || s.name == "harm" {
			want = 2
		}
		if got := all[s.name].Rows[0].figure(cpu).Median; got != want {
			t.Errorf("%s has %v, want %v", s.name, got, want)
		}
		if n := bytes.Count(text, []byte("| work of "+s.name+" |")); n != 1 || !bytes.Contains(text, []byte("### "+s.title+"\n")) {
			t.Errorf("%s stands %d times on the page, or lacks its heading", s.name, n)
		}
	}
}

const calls = `goos: linux
BenchmarkBuffer/size=32768/way=bufpool       	 7912345	        15.10 ns/op	       0 B/op	       0 allocs/op
BenchmarkBuffer/size=32768/way=bufpool-2     	15912345	         7.600 ns/op	       0 B/op	       0 allocs/op
BenchmarkBuffer/size=32768/way=sync.Pool     	 9912345	        10.00 ns/op	       0 B/op	       0 allocs/op
BenchmarkReserve/no-governor/headroom-2      	 9912345	         9 ns/op
PASS`

func TestCalls(t *testing.T) {
	var res result
	check(t, errors.Join(res.readCalls(calls), res.readCalls(calls)))
	if got := res.row("Buffer/size=32768, -cpu 2", "bufpool").Figures[nanoseconds]; len(res.Rows) != 4 || !reflect.DeepEqual(got, []float64{7.6, 7.6}) {
		t.Errorf("rows: %+v", res.Rows)
	}
	if got := judgeCalls(res); len(got) != 1 || got[0].Figure != "1.51 of sync.Pool" || got[0].Status != target.Missed {
		t.Errorf("verdicts: %+v", got)
	}
}

func TestNumber(t *testing.T) {
	for x, want := range map[float64]string{0: "0", 7: "7", 0.00249: "0.00249", 5.1: "5.10", 99.96: "100", 143.4: "143", 2068: "2,068", 1819559.2: "1,819,559"} {
		if got := number(x); got != want {
			t.Errorf("number(%v) = %s, want %s", x, got, want)
		}
	}
}

func TestWrongCallsNameTheCause(t *testing.T) {
	for args, want := range map[string]string{"-only nap": `"nap"`, "-render -slow": "measures nothing", "backup": "-only", "-nap 1": "-nap"} {
		if _, err := parseFlags(strings.Fields(args), io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("publish %s: got %v, want %s", args, err, want)
		}
	}
}

// Whatever is accepted must be fit to keep and to render.
func FuzzRead(f *testing.F) {
	f.Add(calls)
	f.Add(`{"series":[{"workload":"a","peer":"headroom","runs":[{"outcome":"finished","wall_ns":1,"figures":{"ns/op":-1e3}}]}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		var res result
		if res.readCalls(text) == nil && len(res.Rows) > 0 || res.readRuns(text) == nil {
			_, err := render(results{"calls": res, "tight": res})
			check(t, errors.Join(err, output.JSON(io.Discard, res)))
		}
	})
}

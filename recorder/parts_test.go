package recorder

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/headroom/headroom/internal/config"
	"github.com/headroom/headroom/internal/host/hostlog"
	"github.com/headroom/headroom/internal/measure/selfsample"
	"github.com/headroom/headroom/internal/recording"
)

func TestThePollerSeesAJumpUnderASmallLimit(t *testing.T) {
	group := t.TempDir()
	write := func(text string) { os.WriteFile(filepath.Join(group, "memory.current"), []byte(text), 0o600) }
	write("20000000\n")
	l := openUsagePoller(group)
	defer l.file.Close()
	l.reset(recording.Sample{Limit: 128 * mib, Go: 20 * mib})
	if write("21000000\n"); l.seesJump() || l.shorten(recording.LongestWait) > recording.LongestWait/4 {
		t.Errorf("calm: %+v", l)
	}
	if write("40000000\n"); !l.seesJump() {
		t.Error("it missed the jump")
	}
	if l.reset(recording.Sample{Limit: 4096 * mib}); l.shorten(recording.LongestWait) != recording.LongestWait {
		t.Error("it polls where no burst could outrun the samples")
	}
}

func TestALoadThatEndedLongAgoIsTheBaselineOfALeak(t *testing.T) {
	s := newSites()
	var before map[string]int64
	for i, leak := range []int64{0, 10 * mib, 25 * mib, 45 * mib} {
		before = s.rebase(siteList{at: time.Duration(i+1) * time.Second, total: 75*mib + leak, amounts: map[string]int64{"load": 75 * mib, "leak": leak}})
	}
	if before["load"] != 75*mib || before["leak"] != 0 {
		t.Errorf("got %v", before)
	}
}

func TestASnapshotIsRepeatedEarlyOnlyAsThingsGetWorse(t *testing.T) {
	meter := selfsample.Open(time.Now())
	meter.Close() // so that writing changes nothing
	n := snapshots{run: &run{request: &request{log: hostlog.New(slog.New(slog.DiscardHandler), config.LogWarn)}, meter: meter}}
	for i, step := range []struct{ use, logged int64 }{{76, 76}, {80, 76}, {90, 90}, {93, 90}, {97, 97}, {90, 97}, {98, 97}} {
		n.note(recording.Sample{Time: time.Duration(i) * time.Second, Limit: 100 * mib, Go: step.use * mib, Pressure: 2}, recording.Near)
		if n.logged.Go != step.logged*mib {
			t.Errorf("at %d MiB, the last snapshot is of %d", step.use, n.logged.Go/mib)
		}
	}
}

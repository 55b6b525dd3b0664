package recorder

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/headroom/headroom"
)

func TestOneCallStartsBothWithOneLogger(t *testing.T) {
	dir, log := t.TempDir(), new(logBook)
	t.Setenv("HEADROOM_DIR", dir)
	stop, err := StartWithGovernor(headroom.Options{Limit: 1024 * mib, Logger: slog.New(slog.NewJSONHandler(log, nil))})
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	awaitRun(t, dir, "a sample", hasSamples)
	log.await(t, `"msg":"headroom: governing memory","limit_bytes":`)
	log.await(t, `"msg":"headroom: recording"`)
	if stop(); headroom.Current().Running || starts.running != nil || strings.Contains(log.String(), "nothing is recorded") {
		t.Errorf("after stop: %+v, with the log:\n%s", headroom.Current(), log)
	}
}

// Package squeeze makes memory short in a test by reserving it, so that none is really used.
package squeeze

import (
	"log/slog"
	"runtime/debug"
	"sync"
	"testing"
	"time"

	"github.com/headroom/headroom"
)

// Limit is the limit that [Start] sets. It is far above what a test uses, even under the race detector.
const Limit = 1 << 30

// Start governs the process until the test ends, and then checks that no reservation is left.
func Start(t *testing.T) {
	t.Setenv("HEADROOM", "on")
	t.Setenv("HEADROOM_LIMIT", "")
	debug.FreeOSMemory() // or an earlier test's garbage would become room in the middle of this one
	stop, err := headroom.Start(headroom.Options{Limit: Limit, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		defer stop()
		UntilPromised(t, 0)
	})
}

// Fill reserves memory until less than step bytes are left.
func Fill(t *testing.T, step int64) (release func()) {
	var releases []func()
	for range Limit/step + 1 {
		release, err := headroom.TryReserve(t.Context(), step)
		if err != nil {
			release = sync.OnceFunc(func() {
				for _, release := range releases {
					release()
				}
			})
			t.Cleanup(release)
			return release
		}
		releases = append(releases, release)
	}
	t.Fatal("more than the limit could be reserved")
	return nil
}

// UntilPromised waits until exactly that many bytes are reserved.
func UntilPromised(t *testing.T, bytes int64) {
	t.Helper()
	Until(t, "the right amount is reserved", func() bool { return headroom.Current().Work.Promised == bytes })
}

// Until waits for a condition. Its deadline only turns a hang into a failure.
func Until(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s: %+v", what, headroom.Current().Work)
		}
	}
}

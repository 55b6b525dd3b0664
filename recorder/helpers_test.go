package recorder

import (
	"bytes"
	"compress/gzip"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/headroom/headroom/internal/recording"
)

const mib = 1 << 20

// A logBook is a log that a test can read while it is written.
type logBook struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *logBook) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logBook) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

func (l *logBook) await(t *testing.T, text string) {
	t.Helper()
	eventually(t, text+" in the log", func() bool { return strings.Contains(l.String(), text) })
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never saw " + what)
		}
	}
}

func mustStart(t *testing.T, opts Options) (stop func(), log *logBook) {
	t.Helper()
	log = new(logBook)
	opts.Logger = slog.New(slog.NewJSONHandler(log, nil))
	stop, err := Start(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return stop, log
}

// awaitRun waits until the latest run in dir has a timeline for which holds does.
func awaitRun(t *testing.T, dir, what string, holds func(*recording.Timeline) bool) (run recording.Run) {
	t.Helper()
	eventually(t, what, func() bool {
		runs, _ := recording.Runs(dir)
		if len(runs) == 0 {
			return false
		}
		run = runs[len(runs)-1]
		timeline, err := recording.ReadRun(run.Dir)
		return err == nil && holds(timeline)
	})
	return run
}

// unzipped returns a profile's protobuf, in which the names of functions are plain text.
func unzipped(name string) string {
	packed, _ := os.ReadFile(name)
	z, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return ""
	}
	text, _ := io.ReadAll(z)
	return string(text)
}

func hasSamples(t *recording.Timeline) bool { return len(t.Samples) > 0 }

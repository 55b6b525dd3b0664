//go:build unix

package store

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/headroom/headroom/share/internal/litestream"
)

const replicatedWAL = litestreamPages * pageSize

// A replica is a store with the real Litestream beside it.
type replica struct {
	*testing.T
	store                 *Store
	program, path, config string
	process               *exec.Cmd
	settings              Settings // that a complete copy has
}

func newReplica(t *testing.T) *replica {
	if os.Getenv("HEADROOM_TEST_LIMITS") != "1" {
		t.Skip("set HEADROOM_TEST_LIMITS=1 to run the real Litestream")
	}
	t.Parallel()
	program, err := litestream.Find()
	check(t, err)
	r := &replica{T: t, program: program, path: tempPath(t), config: filepath.Join(t.TempDir(), "litestream.yml")}
	check(t, os.WriteFile(r.config, fmt.Appendf(nil, `
dbs:
  - path: %s
    monitor-interval: 250ms
    replica: {path: %s, sync-interval: 250ms}
`, r.path, t.TempDir()), 0o600))
	r.store = open(t, r.path, Options{MaxWAL: replicatedWAL})
	r.settings = Settings{DefaultExpirationDays: 30}
	r.start()
	r.wantRestored(0)
	return r
}

func (r *replica) start() {
	process := exec.CommandContext(r.Context(), r.program, "replicate", "-config", r.config)
	process.Stdout, process.Stderr = r.Output(), r.Output()
	check(r, process.Start())
	r.Cleanup(func() { _ = process.Wait() }) // it is killed by then
	r.process = process
}

func (r *replica) signal(signal syscall.Signal) { check(r, r.process.Process.Signal(signal)) }

func (r *replica) put(ctx context.Context, size int64, content io.Reader) error {
	_, err := r.store.Put(ctx, Entry{Name: strconv.FormatInt(size, 10)}, content)
	return err
}

// wantRestored restores until the copy has this many files. Every copy on the way must hold whole files only.
func (r *replica) wantRestored(files int) (usage Usage) {
	r.Helper()
	waitFor(r, fmt.Sprint("a copy with ", files, " files"), func() bool {
		time.Sleep(200 * time.Millisecond)
		dir := r.TempDir()
		defer os.RemoveAll(dir)
		restored := filepath.Join(dir, "restored.db")
		if out, err := exec.Command(r.program, "restore", "-config", r.config, "-o", restored, r.path).CombinedOutput(); err != nil {
			r.Logf("restore: %v: %s", err, out)
			return false
		}
		s, err := Open(r.Context(), restored, Options{})
		check(r, err)
		defer s.Close()
		usage, err = s.Usage(r.Context())
		check(r, err)
		if wantOnlyWholeFiles(r.T, s) != files {
			return false
		}
		if settings, err := s.Settings(r.Context()); settings != r.settings {
			r.Fatalf("the copy has missed a write: its settings are %+v, %v", settings, err)
		}
		return true
	})
	return usage
}

func (r *replica) wantBoundedLog() {
	if size := fileSize(r.path + "-wal"); size > replicatedWAL+largestWrite {
		r.Errorf("the log has %d bytes", size)
	}
}

func TestRealLitestreamRestoresDuringUploads(t *testing.T) {
	r := newReplica(t)
	const size = 48 << 20
	body, client := io.Pipe()
	done, content := make(chan error, 1), noise(1, size)
	go func() { done <- r.put(t.Context(), size, body) }()
	_, err := io.CopyN(client, content, size/2)
	check(t, err)
	check(t, r.put(t.Context(), 1000, noise(1, 1000)))

	sent := make(chan error, 1)
	go func() { _, err := io.Copy(client, content); sent <- err }()
	if usage := r.wantRestored(1); usage.PendingBytes == 0 {
		t.Error("the copy was not taken during the upload")
	}
	client.CloseWithError(<-sent)
	check(t, <-done)
	r.wantBoundedLog()
	r.wantRestored(2)

	entries, _, err := r.store.Entries(t.Context(), Page{})
	check(t, err)
	check(t, r.store.DeleteEntry(t.Context(), entries[0].ID))
	check(t, r.store.Purge(t.Context()))
	r.wantBoundedLog()
	r.wantRestored(1)
}

func TestRealLitestreamThatHangs(t *testing.T) {
	r := newReplica(t)
	r.signal(syscall.SIGSTOP)
	const size = replicatedWAL + 6<<20
	done := make(chan error, 1)
	go func() { done <- r.put(t.Context(), size, noise(1, size)) }()
	select {
	case err := <-done:
		t.Fatalf("the upload did not wait: %v", err)
	case <-time.After(2 * time.Second):
	}
	r.wantBoundedLog()
	r.signal(syscall.SIGCONT)
	check(t, <-done)
	r.wantBoundedLog()
	r.wantRestored(1)
}

// The log restarts once while Litestream is away, and is then shorter than what Litestream had read of the last.
func TestRealLitestreamThatDiesAndReturns(t *testing.T) {
	r := newReplica(t)
	check(t, r.put(t.Context(), 24<<20, noise(1, 24<<20)))
	r.wantRestored(1)
	r.signal(syscall.SIGKILL)
	// In a page that nothing later writes to.
	r.settings = Settings{DefaultExpirationDays: 7}
	check(t, r.store.SetSettings(t.Context(), r.settings))
	check(t, r.put(t.Context(), 10<<20, noise(1, 10<<20)))
	r.wantBoundedLog()
	r.start()
	r.wantRestored(2)
}

func TestRealLitestreamBesideSteadyDownloads(t *testing.T) {
	r := newReplica(t)
	downloadAllTheTime(t, r.store, put(t, r.store, Entry{}, make([]byte, 8<<20)))
	put(t, r.store, Entry{}, make([]byte, 2*replicatedWAL+4<<20))
	r.wantBoundedLog()
}

package store

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/headroom/headroom/internal/testenv"
)

// fillAndRecover fills the disk with an upload. then, if not nil, takes what is left of it.
func fillAndRecover(t *testing.T, s *Store, then func()) {
	ctx := t.Context()
	kept, doomed := put(t, s, Entry{}, noiseBytes(1, 1<<20)), put(t, s, Entry{}, noiseBytes(2, 4<<20))
	_, err := s.Put(ctx, Entry{}, noise(3, 1<<30))
	wantError(t, err, ErrDiskFull)
	check(t, s.Purge(ctx))

	u, err := s.CreateUpload(ctx, Upload{Size: 1 << 30})
	check(t, err)
	n, err := s.AppendUpload(ctx, u.ID, 0, noise(4, u.Size))
	wantError(t, err, ErrDiskFull)
	if u, err = s.Upload(ctx, u.ID); n == 0 || u.Offset != n {
		t.Fatalf("kept %d bytes, and the offset is %d, %v", n, u.Offset, err)
	}
	if then != nil {
		then()
	}
	check(t, errors.Join(s.Check(ctx), s.ClaimDownload(ctx, kept.ID, Download{})))
	check(t, errors.Join(s.DeleteEntry(ctx, doomed.ID), s.DeleteUpload(ctx, u.ID), s.Purge(ctx)))
	wantContent(t, s, kept.ID, noise(1, 1<<20))
	wantContent(t, s, put(t, s, Entry{}, noiseBytes(5, 3<<20)).ID, noise(5, 3<<20))
	wantIntact(t, s)
}

func TestADiskThatFills(t *testing.T) {
	t.Parallel()
	path := tempPath(t)
	s := open(t, path, Options{})
	s.writer.freeSpace = func() (int64, bool) { return 24<<20 - fileSize(path) - fileSize(path+"-wal"), true }
	fillAndRecover(t, s, nil)
}

func TestRoomCountsWhatAPurgeWouldFree(t *testing.T) {
	t.Parallel()
	s, ctx := open(t, tempPath(t), Options{}), t.Context()
	e := put(t, s, Entry{}, noiseBytes(1, 8<<20))
	check(t, s.writer.settle(true))
	s.writer.freeSpace = func() (int64, bool) { return 10 << 20, true }
	check(t, s.CheckRoom(ctx, 10<<20))
	wantError(t, s.CheckRoom(ctx, 16<<20), ErrDiskFull)
	check(t, s.DeleteEntry(ctx, e.ID))
	check(t, s.CheckRoom(ctx, 16<<20))
}

func TestAWriteThatSQLiteFindsTooLarge(t *testing.T) {
	t.Parallel()
	s := open(t, tempPath(t), Options{})
	check(t, s.writer.tx.exec("PRAGMA max_page_count = 300"))
	fillAndRecover(t, s, nil)
}

// This runs itself in a container, on a file system that really fills.
func TestRealFullDisk(t *testing.T) {
	const variable, dir = "STORE_TEST_SMALL_DISK", "/dev/shm" // 64 MiB under Docker
	if os.Getenv(variable) == "" {
		docker := testenv.NeedDocker(t)
		self, err := os.Executable()
		check(t, err)
		res := testenv.MustRun(t, docker, testenv.Spec{
			Command: []string{"/test", "-test.v", "-test.run=^TestRealFullDisk$"},
			Env:     []string{variable + "=1"},
			Mounts:  withLibraries(map[string]string{"/test": self}),
		})
		if !res.OK() || !strings.Contains(res.Stdout, "--- PASS: TestRealFullDisk/") {
			t.Fatal(res)
		}
		return
	}
	for name, foreign := range map[string]bool{"by uploads": false, "and then by another program": true} {
		t.Run(name, func(t *testing.T) {
			folder := filepath.Join(dir, name)
			t.Cleanup(func() { os.RemoveAll(folder) })
			fillAndRecover(t, open(t, filepath.Join(folder, "store.db"), Options{}), func() {
				if foreign && os.WriteFile(filepath.Join(folder, "other"), make([]byte, 64<<20), 0o600) == nil {
					t.Fatal("the disk did not fill")
				}
			})
		})
	}
	t.Run("at a start", func(t *testing.T) {
		used := filepath.Join(dir, "used.db")
		check(t, open(t, used, Options{}).Close())
		if os.WriteFile(filepath.Join(dir, "other"), make([]byte, 64<<20), 0o600) == nil {
			t.Fatal("the disk did not fill")
		}
		for _, path := range []string{used, filepath.Join(dir, "new.db")} {
			if _, err := Open(t.Context(), path, Options{}); err == nil || !strings.Contains(err.Error(), "the disk is full") {
				t.Errorf("%s: %v", path, err)
			}
		}
	})
}

// withLibraries adds the host's C library, which a test binary may be linked to.
func withLibraries(mounts map[string]string) map[string]string {
	for _, dir := range []string{"/lib", "/lib64"} {
		if _, err := os.Stat(dir); err == nil {
			mounts[dir] = dir
		}
	}
	return mounts
}

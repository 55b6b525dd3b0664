package store

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"
)

// A clock moves only when a test moves it.
type clock struct{ ahead atomic.Int64 }

func (c *clock) now() time.Time {
	return time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(c.ahead.Load()))
}

func (c *clock) advance(d time.Duration) { c.ahead.Add(int64(d)) }

func tempPath(t testing.TB) string { return filepath.Join(t.TempDir(), "store.db") }

func open(t testing.TB, path string, opts Options) *Store {
	t.Helper()
	opts.Logger = slog.New(slog.DiscardHandler)
	s, err := Open(t.Context(), path, opts)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func check(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func wantError(t failer, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("error = %v, want %v", got, want)
	}
}

func noise(seed byte, size int64) io.Reader {
	return io.LimitReader(rand.NewChaCha8([32]byte{seed}), size)
}

func noiseBytes(seed byte, size int) []byte {
	data := make([]byte, size)
	rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func put(t testing.TB, s *Store, e Entry, data []byte) Entry {
	t.Helper()
	e, err := s.Put(t.Context(), e, bytes.NewReader(data))
	check(t, err)
	return e
}

// wantContent checks a file's bytes, and the size and hash that are stored with it.
func wantContent(t testing.TB, s *Store, id string, want io.Reader) {
	t.Helper()
	file, err := s.OpenFile(t.Context(), id)
	check(t, err)
	defer file.Close()
	got, expected := describe(t, file), describe(t, want)
	if stored := fmt.Sprint(file.Entry.Size, " ", file.Entry.SHA256); got != expected || stored != expected {
		t.Fatalf("%s reads as %s and is listed as %s, want %s", id, got, stored, expected)
	}
}

func describe(t failer, r io.Reader) string {
	t.Helper()
	hash := sha256.New()
	n, err := io.Copy(hash, r)
	check(t, err)
	return fmt.Sprintf("%d %x", n, hash.Sum(nil))
}

func count(t failer, s *Store, table string) (n int) {
	t.Helper()
	check(t, s.readers.QueryRow("SELECT count(*) FROM "+table).Scan(&n))
	return n
}

func wantIntact(t failer, s *Store) {
	t.Helper()
	var verdict string
	check(t, s.readers.QueryRow("PRAGMA integrity_check").Scan(&verdict))
	if verdict != "ok" {
		t.Fatalf("integrity check: %s", verdict)
	}
}

func fileSize(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}

func waitFor(t failer, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for %s", what)
		}
	}
}

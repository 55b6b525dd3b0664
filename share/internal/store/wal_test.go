package store

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"io"
	"sync"
	"testing"
	"time"

	"github.com/headroom/headroom/share/internal/sqlitefile"
)

const smallWAL = 1 << 20

func TestSlowClientsHoldNoTransaction(t *testing.T) {
	t.Parallel()
	path := tempPath(t)
	s := open(t, path, Options{MaxWAL: smallWAL})
	e := put(t, s, Entry{}, noiseBytes(1, 3*chunkSize))
	for range 3 * readConnections {
		file, err := s.OpenFile(t.Context(), e.ID)
		check(t, err)
		defer file.Close()
		_, err = file.Read(make([]byte, 1))
		check(t, err)

		body, client := io.Pipe()
		var upload sync.WaitGroup
		upload.Go(func() { _, _ = s.Put(t.Context(), Entry{}, body) })
		defer upload.Wait()
		defer client.CloseWithError(io.ErrUnexpectedEOF)
		_, err = client.Write(make([]byte, chunkSize+1))
		check(t, err)
	}
	put(t, s, Entry{}, make([]byte, 12<<20))
	if size := fileSize(path + "-wal"); size > smallWAL+largestWrite {
		t.Errorf("the log has %d bytes", size)
	}
}

// holdLock runs statements in a connection of its own, which it keeps until the returned function is called.
func holdLock(t *testing.T, path, statements string) (release func()) {
	db, err := sql.Open("sqlite", sqlitefile.URI(path, "_pragma=busy_timeout(60000)"))
	check(t, err)
	conn, err := db.Conn(t.Context())
	check(t, err)
	_, err = conn.ExecContext(t.Context(), statements)
	check(t, err)
	return func() { check(t, errors.Join(conn.Close(), db.Close())) }
}

func TestAReaderThatNeverEndsStopsUploadsOnly(t *testing.T) {
	t.Parallel()
	path, ctx := tempPath(t), t.Context()
	s := open(t, path, Options{MaxWAL: smallWAL, Patience: 50 * time.Millisecond})
	kept, doomed := put(t, s, Entry{MaxDownloads: 1}, []byte("kept")), put(t, s, Entry{}, []byte("doomed"))
	release := holdLock(t, path, "BEGIN; SELECT count(*) FROM entries")

	_, err := s.Put(ctx, Entry{}, noise(1, 20<<20))
	wantError(t, err, ErrBacklog)
	if size := fileSize(path + "-wal"); size > smallWAL+largestWrite {
		t.Errorf("the log has %d bytes", size)
	}
	check(t, errors.Join(s.ClaimDownload(ctx, kept.ID, Download{}), s.DeleteEntry(ctx, doomed.ID), s.Check(ctx)))
	wantContent(t, s, kept.ID, bytes.NewReader([]byte("kept")))

	// Small writes have their bound too.
	for i := 0; !errors.Is(s.writer.exec(ctx, "UPDATE settings SET signing_key = randomblob(3000000)"), ErrBacklog); i++ {
		if size := fileSize(path + "-wal"); size > smallWAL+WALMargin || i > 100 {
			t.Fatalf("the log has %d bytes", size)
		}
	}
	release()
	waitFor(t, "an upload to succeed", func() bool {
		_, err := s.Put(ctx, Entry{}, noise(1, 10))
		return err == nil
	})
}

func TestAWriteWaitsForAnotherProgramsLock(t *testing.T) {
	t.Parallel()
	path := tempPath(t)
	s := open(t, path, Options{})
	release := holdLock(t, path, "BEGIN IMMEDIATE")
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	wantError(t, s.SetSettings(ctx, Settings{}), context.DeadlineExceeded)
	time.AfterFunc(20*time.Millisecond, release)
	check(t, s.SetSettings(t.Context(), Settings{}))
}

func TestSpaceComesBackInSmallSteps(t *testing.T) {
	t.Parallel()
	path, ctx := tempPath(t), t.Context()
	s := open(t, path, Options{MaxWAL: smallWAL})
	staged, err := s.Stage(ctx, noise(1, 12<<20), "")
	check(t, err)
	check(t, staged.AddHistory(ctx, make([]Download, 3*rowsPerStep)))
	first, err := staged.Commit(ctx, Entry{})
	check(t, err)
	last := put(t, s, Entry{}, noiseBytes(2, 6<<20))

	check(t, s.DeleteEntry(ctx, first.ID))
	maintaining, stop := context.WithCancel(ctx)
	var maintain sync.WaitGroup
	maintain.Go(func() { s.Maintain(maintaining) })
	waitFor(t, "the space", func() bool {
		size := fileSize(path + "-wal")
		if size > smallWAL+largestWrite {
			t.Errorf("the log has %d bytes", size)
		}
		return fileSize(path) < 6<<20+32*pageSize && size <= idleLog
	})
	stop()
	maintain.Wait()
	wantContent(t, s, last.ID, noise(2, 6<<20))
	wantIntact(t, s)
	check(t, s.Purge(ctx))
	if usage, err := s.Usage(ctx); usage.Files != 1 || usage.FileBytes != 6<<20 || usage.PendingBytes+usage.Reusable != 0 || count(t, s, "downloads") > 0 {
		t.Errorf("usage = %+v, %v", usage, err)
	}

	// An idle server must give Litestream nothing to send.
	before, _, err := s.writer.checkpoint(s.writer.tx, "NOOP")
	check(t, errors.Join(err, s.Purge(ctx)))
	if after, _, err := s.writer.checkpoint(s.writer.tx, "NOOP"); after != before {
		t.Errorf("an idle purge took the log from %d to %d bytes, %v", before, after, err)
	}
}

func TestOnlyWhatIsAcknowledgedIsSynced(t *testing.T) {
	t.Parallel()
	s, ctx := open(t, tempPath(t), Options{}), t.Context()
	wantLevel := func(after string, want int) {
		var level int
		if check(t, s.writer.tx.row("PRAGMA synchronous").Scan(&level)); level != want {
			t.Errorf("synchronous = %d for %s, want %d", level, after, want)
		}
	}
	const normal, full = 1, 2
	u, err := s.CreateUpload(ctx, Upload{Size: 2})
	check(t, err)
	for offset := range u.Size {
		staged, err := s.Stage(ctx, noise(1, 1), "")
		check(t, err)
		wantLevel("content", normal)
		_, err = staged.Commit(ctx, Entry{})
		check(t, err)
		wantLevel("a commit", full)
		_, err = s.AppendUpload(ctx, u.ID, offset, noise(1, 1))
		check(t, err)
		wantLevel("a piece", full)
	}
}

// downloadAllTheTime keeps every reading connection busy until the test ends.
func downloadAllTheTime(t *testing.T, s *Store, e Entry) {
	var all sync.WaitGroup
	for range 2 * readConnections {
		all.Go(func() {
			for t.Context().Err() == nil {
				if file, err := s.OpenFile(t.Context(), e.ID); err == nil {
					_, _, _ = file.Send(io.Discard, e.Size) // it ends with the test
					file.Close()
				}
			}
		})
	}
	t.Cleanup(all.Wait)
}

func TestSteadyDownloadsDoNotStarveAnUpload(t *testing.T) {
	s := open(t, tempPath(t), Options{MaxWAL: smallWAL})
	downloadAllTheTime(t, s, put(t, s, Entry{}, make([]byte, 8<<20)))
	put(t, s, Entry{}, make([]byte, 3<<20))
}

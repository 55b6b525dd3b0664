package store

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func TestBackupBesideUploadsAndDeletions(t *testing.T) {
	t.Parallel()
	path, ctx := tempPath(t), t.Context()
	s := open(t, path, Options{MaxWAL: smallWAL})
	large := noiseBytes(1, 2*backupStep*chunkSize+5)
	kept := put(t, s, Entry{Name: "kept", Note: "a note", MaxDownloads: 3}, large)
	check(t, s.ClaimDownload(ctx, kept.ID, Download{ClientIP: "192.0.2.1"}))
	check(t, s.DeleteEntry(ctx, put(t, s, Entry{}, []byte("not yet purged")).ID))
	upload, err := s.CreateUpload(ctx, Upload{Size: 6})
	check(t, err)
	_, err = s.AppendUpload(ctx, upload.ID, 0, strings.NewReader("abc"))
	check(t, err)

	busy, stop := context.WithCancel(ctx)
	var load sync.WaitGroup
	load.Go(func() {
		for i := 0; i < 40 && busy.Err() == nil; i++ {
			e, err := s.Put(ctx, Entry{}, noise(2, 700_000))
			if err == nil && i%2 == 1 {
				if err = s.DeleteEntry(ctx, e.ID); err == nil {
					err = s.Purge(ctx)
				}
			}
			if err != nil {
				t.Error(err)
			}
		}
	})
	to := tempPath(t)
	files, err := Backup(ctx, path, to)
	stop()
	load.Wait()
	check(t, err)
	if left, _ := os.ReadDir(filepath.Dir(to)); len(left) != 1 || holds(t, to, "not yet purged") {
		t.Errorf("the backup is not one file, or holds a deleted one: %v", left)
	}

	restored := open(t, to, Options{})
	wantIntact(t, restored)
	entries, total, err := restored.Entries(ctx, Page{})
	if check(t, err); int64(total) != files {
		t.Errorf("%d files, and %d were reported", total, files)
	}
	for _, e := range entries[:total-1] {
		wantContent(t, restored, e.ID, noise(2, 700_000))
	}
	wantContent(t, restored, kept.ID, bytes.NewReader(large))
	if kept.Downloads = 1; entries[total-1] != kept || count(t, restored, "downloads") != 1 {
		t.Errorf("entry = %+v, want %+v with its history", entries[total-1], kept)
	}
	_, err = restored.AppendUpload(ctx, upload.ID, 3, strings.NewReader("def"))
	check(t, err)
	wantContent(t, restored, upload.Entry.ID, strings.NewReader("abcdef"))
	if schemaOf(t, restored) != schemaOf(t, s) {
		t.Error("the schemas differ")
	}
}

func TestBackupOfVersion1LeavesItAsItIs(t *testing.T) {
	t.Parallel()
	from, to := releasedDatabase(t), tempPath(t)
	before, err := os.ReadFile(from)
	check(t, err)
	_, err = Backup(t.Context(), from, to)
	check(t, err)
	if after, _ := os.ReadFile(from); !bytes.Equal(before, after) {
		t.Error("the source changed")
	}
	wantReleasedContent(t, open(t, to, Options{}))
}

func TestBackupThatFailsLeavesNothing(t *testing.T) {
	t.Parallel()
	from, to := releasedDatabase(t), tempPath(t)
	interrupted, interrupt := context.WithCancel(t.Context())
	interrupt()
	if _, err := Backup(interrupted, from, to); err == nil {
		t.Error("an interrupted backup succeeded")
	}
	for want, paths := range map[string][2]string{
		"replaces nothing":  {from, from},
		"with --db":         {tempPath(t), to},
		"another program's": {makeDatabase(t, "CREATE TABLE invoices (id)"), to},
		"can write to":      {from, filepath.Join(to, "missing", "copy.db")},
	} {
		if _, err := Backup(t.Context(), paths[0], paths[1]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
	if left, _ := os.ReadDir(filepath.Dir(to)); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}

package store

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

func TestSizesAroundEveryBoundary(t *testing.T) {
	t.Parallel()
	s := open(t, tempPath(t), Options{})
	for _, size := range []int{1, chunkSize - 1, chunkSize, chunkSize + 1, chunkSize + batchSize, chunkSize + 2*batchSize + 1} {
		data := noiseBytes(1, size)
		e, err := s.Put(t.Context(), Entry{}, iotest.DataErrReader(bytes.NewReader(data)))
		check(t, err)
		wantContent(t, s, e.ID, bytes.NewReader(data))
		if len(e.ID) != entryIDLength || strings.Trim(e.ID, idAlphabet) != "" {
			t.Errorf("ID = %q", e.ID)
		}
	}
	data := noiseBytes(2, 100)
	file, err := s.OpenFile(t.Context(), put(t, s, Entry{}, data).ID)
	check(t, err)
	defer file.Close()
	check(t, iotest.TestReader(file, data))
}

func TestSendAnyRange(t *testing.T) {
	t.Parallel()
	s, data := open(t, tempPath(t), Options{}), noiseBytes(1, 2*spanSize+7)
	file, err := s.OpenFile(t.Context(), put(t, s, Entry{}, data).ID)
	check(t, err)
	defer file.Close()
	edges := []int{0, 1, chunkSize - 1, chunkSize, chunkSize + 1, spanSize + chunkSize, len(data) - 1, len(data)}
	for i, from := range edges {
		for _, to := range edges[i:] {
			var got bytes.Buffer
			_, err := file.Seek(int64(from), io.SeekStart)
			sent, readErr, writeErr := file.Send(&got, int64(to-from))
			if check(t, errors.Join(err, readErr, writeErr)); sent != int64(to-from) || !bytes.Equal(got.Bytes(), data[from:to]) {
				t.Errorf("bytes %d to %d: sent %d, or the wrong ones", from, to, sent)
			}
		}
	}
}

func TestAFailedUploadLeavesNothing(t *testing.T) {
	t.Parallel()
	s := open(t, tempPath(t), Options{})
	put(t, s, Entry{ID: "taken"}, []byte("first"))
	_, err := s.Put(t.Context(), Entry{}, strings.NewReader(""))
	wantError(t, err, ErrEmpty)
	_, err = s.Put(t.Context(), Entry{ID: "taken"}, strings.NewReader("second"))
	wantError(t, err, ErrExists)
	_, err = s.Put(t.Context(), Entry{}, io.MultiReader(noise(1, 3*chunkSize), iotest.ErrReader(io.ErrUnexpectedEOF)))
	wantError(t, err, io.ErrUnexpectedEOF)

	check(t, s.Purge(t.Context()))
	if entries, chunks := count(t, s, "entries"), count(t, s, "chunks"); entries != 1 || chunks != 1 {
		t.Errorf("%d entries and %d chunks, want 1 and 1", entries, chunks)
	}
	wantContent(t, s, "taken", strings.NewReader("first"))
}

func TestARangeReadsOnlyItsChunksAndDamageIsAnError(t *testing.T) {
	t.Parallel()
	s, data := open(t, tempPath(t), Options{}), noiseBytes(1, 3*chunkSize)
	e := put(t, s, Entry{}, data)
	check(t, s.writer.exec(t.Context(), "DELETE FROM chunks WHERE start = ?", chunkSize))
	file, err := s.OpenFile(t.Context(), e.ID)
	check(t, err)
	defer file.Close()

	got := make([]byte, chunkSize)
	_, err = io.ReadFull(file, got)
	check(t, err)
	_, err = io.ReadAll(file)
	wantError(t, err, ErrDamaged)
	_, err = file.Seek(-chunkSize, io.SeekEnd)
	check(t, err)
	last, err := io.ReadAll(file)
	check(t, err)
	if !bytes.Equal(got, data[:chunkSize]) || !bytes.Equal(last, data[2*chunkSize:]) {
		t.Error("the chunks on either side of the gap read wrongly")
	}
}

func TestAdoptReadsTheContentBack(t *testing.T) {
	t.Parallel()
	s := open(t, tempPath(t), Options{})
	staged, err := s.Stage(t.Context(), strings.NewReader("right"), "")
	check(t, err)
	defer staged.Discard()
	check(t, s.writer.exec(t.Context(), "UPDATE chunks SET data = ?", []byte("wrong")))
	_, err = staged.Adopt(t.Context(), Entry{})
	wantError(t, err, ErrDamaged)
}

func TestExpiryIsExactAndSparesADownloadUnderWay(t *testing.T) {
	t.Parallel()
	var c clock
	s, ctx, data := open(t, tempPath(t), Options{Now: c.now}), t.Context(), noiseBytes(1, 2*chunkSize)
	e := put(t, s, Entry{Expires: c.now().Add(time.Hour)}, data)
	c.advance(time.Hour - time.Millisecond)
	file, err := s.OpenFile(ctx, e.ID)
	check(t, err)

	c.advance(time.Millisecond)
	_, err = s.OpenFile(ctx, e.ID)
	wantError(t, err, ErrNotFound)
	wantError(t, s.ClaimDownload(ctx, e.ID, Download{}), ErrNotFound)
	if _, total, err := s.Entries(ctx, Page{}); total != 0 || err != nil {
		t.Errorf("%d files are listed, %v", total, err)
	}
	check(t, s.Purge(ctx))
	if describe(t, file) != describe(t, bytes.NewReader(data)) {
		t.Error("the purge spoiled a download")
	}
	check(t, errors.Join(file.Close(), s.Purge(ctx)))
	if n := count(t, s, "chunks"); n != 0 {
		t.Errorf("%d chunks outlived the download", n)
	}
}

func TestDeletionStopsADownloadAndFreesItsSpace(t *testing.T) {
	t.Parallel()
	s := open(t, tempPath(t), Options{})
	e := put(t, s, Entry{}, noiseBytes(1, 2*chunkSize))
	file, err := s.OpenFile(t.Context(), e.ID)
	check(t, err)
	defer file.Close()
	check(t, errors.Join(s.DeleteEntry(t.Context(), e.ID), s.DeleteEntry(t.Context(), e.ID), s.Purge(t.Context())))
	_, err = io.ReadAll(file)
	wantError(t, err, ErrNotFound)
	if n := count(t, s, "chunks"); n != 0 {
		t.Errorf("%d chunks are left", n)
	}
}

func TestEditAndList(t *testing.T) {
	t.Parallel()
	var c clock
	s, ctx := open(t, tempPath(t), Options{Now: c.now}), t.Context()
	for _, id := range []string{"a", "b", "c", "d"} {
		put(t, s, Entry{ID: id, Expires: c.now().Add(time.Hour)}, []byte(id))
	}
	want, err := s.Entry(ctx, "c")
	check(t, err)
	want.Name, want.Note, want.Expires, want.OwnerOnly, want.MaxDownloads, want.PassphraseHash = "日本語'\x00.txt", "a\r\nb", time.Time{}, true, 3, "hash"
	_, err = s.UpdateEntry(ctx, "c", func(e *Entry) { *e = want; e.Size = 99 })
	check(t, err)
	page, total, err := s.Entries(ctx, Page{Offset: 1, Limit: 2})
	if err != nil || total != 4 || len(page) != 2 || page[0] != want || page[1].ID != "b" {
		t.Errorf("page = %+v of %d, %v; want %+v and b of 4", page, total, err, want)
	}
	_, err = s.UpdateEntry(ctx, "absent", func(*Entry) {})
	wantError(t, err, ErrNotFound)
}

func TestHistory(t *testing.T) {
	t.Parallel()
	var c clock
	s, ctx := open(t, tempPath(t), Options{Now: c.now}), t.Context()
	e := put(t, s, Entry{}, []byte("x"))
	var lines []Download
	for _, ip := range []string{"192.0.2.1", "192.0.2.2", "192.0.2.1"} {
		c.advance(time.Second)
		lines = slices.Insert(lines, 0, Download{c.now(), ip, c.now().String()})
		check(t, s.RecordDownload(ctx, e.ID, Download{ClientIP: ip, UserAgent: c.now().String()}))
	}
	for unique, want := range map[bool][]Download{false: lines, true: lines[:2]} {
		if got, total, err := s.Downloads(ctx, e.ID, unique, Page{}); !slices.Equal(got, want) || total != len(want) {
			t.Errorf("unique %v: %v of %d, %v; want %v", unique, got, total, err, want)
		}
	}
}

func TestSessionsAndPassphrases(t *testing.T) {
	t.Parallel()
	var c clock
	s, ctx := open(t, tempPath(t), Options{Now: c.now}), t.Context()
	for token, life := range map[string]time.Duration{"kept": 2 * time.Hour, "ended": 2 * time.Hour, "expired": time.Hour} {
		check(t, s.CreateSession(ctx, token, c.now().Add(life)))
	}
	check(t, s.DeleteSession(ctx, "ended"))
	c.advance(time.Hour)
	for _, token := range []string{"kept", "ended", "expired", ""} {
		if found, err := s.HasSession(ctx, token); err != nil || found != (token == "kept") {
			t.Errorf("HasSession(%q) = %v, %v", token, found, err)
		}
	}
	hash, err := hashPassphrase("sésame", "salt", 2)
	check(t, err)
	if !CheckPassphrase(hash, "sésame") || CheckPassphrase(hash, "sesame") || CheckPassphrase("", "") || CheckPassphrase("$$$", "") {
		t.Error("only the right passphrase may match")
	}
}

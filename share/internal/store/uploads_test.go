package store

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"pgregory.net/rapid"
)

func TestPiecesCutAnywhereMakeTheSameFile(t *testing.T) {
	check(t, errors.Join(flag.Set("rapid.seed", "7"), flag.Set("rapid.checks", "15"), flag.Set("rapid.nofailfile", "true")))
	path, ctx := tempPath(t), t.Context()
	rapid.Check(t, func(r *rapid.T) {
		s, err := Open(ctx, path, Options{})
		check(r, err)
		defer func() { check(r, s.Close()) }()
		data := noiseBytes(1, rapid.IntRange(1, 4).Draw(r, "chunks")*chunkSize+rapid.IntRange(-1, 1).Draw(r, "more"))
		u, err := s.CreateUpload(ctx, Upload{Size: int64(len(data)), Entry: Entry{Name: "name"}, Metadata: map[string]string{"k": "v"}})
		check(r, err)
		for pieces := 0; !u.Done; pieces++ {
			_, err := s.Entry(ctx, u.Entry.ID)
			wantError(r, err, ErrNotFound)
			rest := data[u.Offset:]
			if pieces < 4 {
				rest = rest[:rapid.IntRange(0, len(rest)).Draw(r, "piece")]
			}
			end := rapid.SampledFrom([]error{io.EOF, io.ErrUnexpectedEOF}).Draw(r, "end")
			n, err := s.AppendUpload(ctx, u.ID, u.Offset, io.MultiReader(bytes.NewReader(rest), iotest.ErrReader(end)))
			if rapid.Bool().Draw(r, "restart") {
				check(r, s.Close())
				reopened, err := Open(ctx, path, Options{})
				check(r, err)
				s = reopened
				check(r, s.Purge(ctx))
			}
			now, readErr := s.Upload(ctx, u.ID)
			check(r, readErr)
			if n != int64(len(rest)) || now.Offset != u.Offset+n || now.Done != (now.Offset == now.Size) ||
				now.Metadata["k"] != "v" || (err == nil) != (end == io.EOF || now.Done) {
				r.Fatalf("kept %d of %d, %v; now %+v", n, len(rest), err, now)
			}
			u = now
		}
		wantContent(t, s, u.Entry.ID, bytes.NewReader(data))
	})
}

func TestWrongPieces(t *testing.T) {
	t.Parallel()
	s, ctx := open(t, tempPath(t), Options{}), t.Context()
	u, err := s.CreateUpload(ctx, Upload{Size: 4})
	check(t, err)
	send := func(offset int64, piece io.Reader) error {
		_, err := s.AppendUpload(ctx, u.ID, offset, piece)
		return err
	}
	wantError(t, send(1, strings.NewReader("b")), ErrOffset)
	wantError(t, send(0, strings.NewReader("abcde")), ErrTooLarge)
	// A second request for the same offset overtakes the first.
	wantError(t, send(0, onRead{strings.NewReader("x"), func() { _ = send(0, strings.NewReader("ab")) }}), ErrOffset)
	check(t, send(2, strings.NewReader("cd")))
	wantError(t, send(4, strings.NewReader("e")), ErrTooLarge)

	check(t, errors.Join(s.DeleteUpload(ctx, u.ID), s.Purge(ctx)))
	wantError(t, send(4, strings.NewReader("")), ErrNotFound)
	wantContent(t, s, u.Entry.ID, strings.NewReader("abcd"))
}

type onRead struct {
	io.Reader
	do func()
}

func (r onRead) Read(p []byte) (int, error) {
	r.do()
	return r.Reader.Read(p)
}

func TestAPieceIsKeptWhenItsRequestEnds(t *testing.T) {
	t.Parallel()
	s := open(t, tempPath(t), Options{})
	u, err := s.CreateUpload(t.Context(), Upload{Size: 10})
	check(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	n, err := s.AppendUpload(ctx, u.ID, 0, onRead{strings.NewReader("abc"), cancel})
	wantError(t, err, context.Canceled)
	if u, err = s.Upload(t.Context(), u.ID); n != 3 || u.Offset != 3 {
		t.Errorf("kept %d, and the offset is %d, %v; want 3", n, u.Offset, err)
	}
}

func TestOnlyAbandonedUploadsArePurged(t *testing.T) {
	t.Parallel()
	var c clock
	path, ctx := tempPath(t), t.Context()
	earlier := open(t, path, Options{Now: c.now})
	_, err := earlier.Stage(ctx, strings.NewReader("cut off by a crash"), "")
	check(t, err)
	c.advance(time.Second)

	s := open(t, path, Options{Now: c.now})
	slow, err := s.Stage(ctx, strings.NewReader("slow"), "")
	check(t, err)
	u, err := s.CreateUpload(ctx, Upload{Size: 10})
	check(t, err)
	c.advance(20 * time.Hour)
	_, err = s.AppendUpload(ctx, u.ID, 0, strings.NewReader("abc"))
	check(t, err)
	for _, want := range []int64{int64(len("slowabc")), int64(len("slow"))} {
		c.advance(20 * time.Hour)
		check(t, s.Purge(ctx))
		if usage, err := s.Usage(ctx); usage.PendingBytes != want {
			t.Errorf("%d bytes are pending, %v; want %d", usage.PendingBytes, err, want)
		}
	}
	_, err = s.Upload(ctx, u.ID)
	wantError(t, err, ErrNotFound)
	e, err := slow.Commit(ctx, Entry{})
	check(t, err)
	wantContent(t, s, e.ID, strings.NewReader("slow"))
}

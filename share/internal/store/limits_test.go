package store

import (
	"bytes"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// race returns how many of the racers won, where each loser must get the error lost.
func race(t *testing.T, racers int, lost error, try func(i int) error) int64 {
	var all sync.WaitGroup
	var won atomic.Int64
	for i := range racers {
		all.Go(func() {
			if err := try(i); err == nil {
				won.Add(1)
			} else if !errors.Is(err, lost) {
				t.Error(err)
			}
		})
	}
	all.Wait()
	return won.Load()
}

func TestOnlyOneGuestGetsTheLastSlot(t *testing.T) {
	t.Parallel()
	s, ctx := open(t, tempPath(t), Options{}), t.Context()
	link, err := s.CreateGuestLink(ctx, GuestLink{MaxUploads: 1})
	check(t, err)
	var finishers []func() error
	for range 4 {
		staged, err := s.Stage(ctx, strings.NewReader("x"), link.ID)
		check(t, err)
		defer staged.Discard()
		u, err := s.CreateUpload(ctx, Upload{Size: 1, Entry: Entry{GuestLinkID: link.ID}})
		check(t, err)
		finishers = append(finishers,
			func() error { _, err := staged.Commit(ctx, Entry{}); return err },
			func() error { _, err := s.AppendUpload(ctx, u.ID, 0, strings.NewReader("x")); return err })
	}
	won := race(t, len(finishers), ErrLinkInactive, func(i int) error { return finishers[i]() })
	entries, _, err := s.Entries(ctx, Page{})
	if won != 1 || len(entries) != 1 || entries[0].GuestLinkID != link.ID {
		t.Fatalf("%d won, and the files are %+v, %v", won, entries, err)
	}
	check(t, s.DeleteGuestLink(ctx, link.ID))
	if e, err := s.Entry(ctx, entries[0].ID); err != nil || e.GuestLinkID != "" {
		t.Errorf("after its link was deleted: %+v, %v", e, err)
	}
}

func TestAGuestLinksLimits(t *testing.T) {
	t.Parallel()
	var c clock
	s, ctx := open(t, tempPath(t), Options{Now: c.now}), t.Context()
	link, err := s.CreateGuestLink(ctx, GuestLink{MaxFileBytes: chunkSize, MaxUploads: 2, Expires: c.now().Add(time.Hour)})
	check(t, err)
	send := func(id string, size int) error {
		_, err := s.Put(ctx, Entry{GuestLinkID: id}, bytes.NewReader(make([]byte, size)))
		return err
	}
	wantError(t, send("unknown", 1), ErrNotFound)
	wantError(t, send(link.ID, chunkSize+1), ErrTooLarge)
	_, err = s.CreateUpload(ctx, Upload{Size: chunkSize + 1, Entry: Entry{GuestLinkID: link.ID}})
	wantError(t, err, ErrTooLarge)
	check(t, send(link.ID, chunkSize))
	check(t, s.SetGuestLinkDisabled(ctx, link.ID, true))
	wantError(t, send(link.ID, 1), ErrLinkInactive)
	check(t, s.SetGuestLinkDisabled(ctx, link.ID, false))
	c.advance(time.Hour)
	wantError(t, send(link.ID, 1), ErrLinkInactive)
	if links, _, err := s.GuestLinks(ctx, Page{}); err != nil || links[0].Uploads != 1 {
		t.Errorf("links = %+v, %v; want one slot used", links, err)
	}
}

func TestADownloadLimitHoldsInARace(t *testing.T) {
	t.Parallel()
	s := open(t, tempPath(t), Options{})
	e := put(t, s, Entry{MaxDownloads: 3}, []byte("x"))
	won := race(t, 20, ErrDownloadLimit, func(int) error { return s.ClaimDownload(t.Context(), e.ID, Download{}) })
	if lines := count(t, s, "downloads"); won != 3 || lines != 3 {
		t.Errorf("%d downloads and %d lines of history, want 3", won, lines)
	}
}

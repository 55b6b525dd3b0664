package main

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/headroom/headroom/internal/testenv"
)

const diskSize = 384 * mib

// A disk holds the database and both servers' recordings.
type disk struct {
	*testenv.Volume
	changes atomic.Int64 // odd from when it is filled until uploads work again
	letGo   func() error // ends keepFull
}

// fullFromNow returns a function that tells whether the disk has been full at any time since.
func (d *disk) fullFromNow() func() bool {
	before := d.changes.Load()
	return func() bool { return before%2 == 1 || d.changes.Load() != before }
}

// crowd leaves so little that the share server's own uploads take the rest.
func (d *disk) crowd() error {
	d.changes.Add(1)
	return d.Fill(8 * mib)
}

// keepFull takes every byte, and then whatever the servers give back.
func (d *disk) keepFull(ctx context.Context) error {
	if err := d.Fill(0); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	failed := make(chan error, 1)
	go func() {
		var err error
		for err == nil && sleep(ctx, 200*time.Millisecond) == nil {
			err = d.Fill(0)
		}
		failed <- err
	}()
	d.letGo = func() error { cancel(); return <-failed }
	return nil
}

// leaveAlone ends keepFull, and frees nothing.
func (d *disk) leaveAlone() (err error) {
	if d.letGo != nil {
		err, d.letGo = d.letGo(), nil
	}
	return err
}

// allowStart leaves 2 MiB of a full disk, too little for an upload. SQLite cannot start without room for its log's index.
func (d *disk) allowStart() error {
	if d.letGo == nil {
		return nil
	}
	return errors.Join(d.leaveAlone(), d.Fill(2*mib))
}

func (d *disk) free() error { return errors.Join(d.leaveAlone(), d.Free()) }

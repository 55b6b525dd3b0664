// Package importer copies a PicoShare database, of any schema version from 1.0 on, into a store.
//
// It goes by the tables and columns that it finds, not by the version number. Each file arrives in one commit with its
// history, and one that is there already is compared and left alone, and one that has been deleted here stays
// deleted, so an import can be run again at any time.
package importer

import (
	"context"
	"errors"
	"time"

	"github.com/headroom/headroom/share/internal/store"
)

// Options configure [Source.CopyTo].
type Options struct {
	// Progress, if set, is called after each file.
	Progress func(done, total int)
	// Now decides what has expired; zero for the present.
	Now time.Time
}

// CopyTo imports everything. A file that is damaged in the source is listed in [Report.Failed], and the rest are still
// copied. After an error the report says how far it came.
func (src *Source) CopyTo(ctx context.Context, dst *store.Store, opts Options) (Report, error) {
	if opts.Now.IsZero() {
		opts.Now = time.Now()
	}
	j := &job{src: src, dst: dst, opts: opts}
	for _, step := range []func(context.Context) error{j.noteUnknown, j.findUntrackedImport, j.copySettings, j.copyGuestLinks, j.copyFiles} {
		if err := step(ctx); err != nil {
			if ctx.Err() != nil {
				err = context.Cause(ctx)
			}
			return j.report, errors.Join(err, src.unchanged())
		}
	}
	return j.report, src.unchanged()
}

// A job is one run of an import.
type job struct {
	src    *Source
	dst    *store.Store
	opts   Options
	report Report

	untracked time.Time // of the last import under schema 1, if there was one

	protected map[string]string // file ID -> the column that protects it
	closed    map[string]string // likewise for guest links
	chunks    map[string][]chunk
	history   map[string][]int64 // file ID -> rowids in downloads
}

package importer

import (
	"context"
	"errors"
	"time"
)

// errMaybeDeleted closes what cannot be told from something that was deleted: leaving it out could lose it.
var errMaybeDeleted = errors.New("it is older than an import by the first release, and may have been deleted here since")

// findUntrackedImport dates the last import under schema 1, which kept no record of what was deleted afterwards.
func (j *job) findUntrackedImport(ctx context.Context) error {
	if err := j.dateImport(ctx, "entries", j.dst.WasImported); err != nil || !j.untracked.IsZero() || !j.src.has("guest_links", "id") {
		return err
	}
	return j.dateImport(ctx, "guest_links", j.dst.WasLinkImported) // less exact, but none of its files is left
}

func (j *job) dateImport(ctx context.Context, table string, wasImported func(context.Context, string) (bool, time.Time, error)) error {
	return j.src.each(ctx, j.src.selectText(table, "id"), func(row []string) error {
		_, when, err := wasImported(ctx, row[0])
		if when.After(j.untracked) {
			j.untracked = when
		}
		return err
	})
}

// maybeDeleted is for something that is not here, and was made in the source at the given time.
func (j *job) maybeDeleted(made time.Time) error {
	if made.Before(j.untracked) {
		return errMaybeDeleted
	}
	return nil
}

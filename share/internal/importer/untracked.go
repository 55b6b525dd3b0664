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
	return j.src.each(ctx, j.src.selectText("entries", "id"), func(row []string) error {
		_, when, err := j.dst.WasImported(ctx, row[0])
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

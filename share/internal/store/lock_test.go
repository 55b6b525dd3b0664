package store

import (
	"os"
	"testing"
)

func TestOneServerAtATime(t *testing.T) {
	t.Parallel()
	path, serving := tempPath(t), Options{Serving: true}
	first, err := Open(t.Context(), path, serving)
	check(t, err)
	names := []string{path}
	if other := tempPath(t); os.Symlink(path, other) == nil {
		names = append(names, other)
	}
	for _, name := range names {
		_, err = Open(t.Context(), name, serving)
		wantError(t, err, ErrInUse)
	}
	open(t, path, Options{}) // as an import does
	check(t, first.Close())
	open(t, path, serving)
}

package workload

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/headroom/headroom/bench/internal/workers"
)

var directoryWalk = Workload{
	Name:  "walk",
	About: "a walk of Go's source tree and 500,000 lookups of missing files, whose kernel caches fill the limit",
	Kind:  Harmless,
	Limit: 96 * mib,
	run:   runDirectoryWalk,
}

func runDirectoryWalk(p *process) error {
	cache := newBlobCache(p.scaled(16 * mib))
	files := 0
	err := filepath.WalkDir(filepath.Join(p.GoRoot, "src"), func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if files++; files > p.scaled(20_000) {
			return fs.SkipAll
		}
		_, err = entry.Info()
		return err
	})
	if err != nil {
		return err
	}
	err = workers.Run(func(w int) error {
		for i := w; i < p.scaled(500_000); i += workers.Count {
			name := filepath.Join(p.DiskDir, fmt.Sprintf("missing-%d", i))
			if _, err := os.Lstat(name); !errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("%s should be missing: %v", name, err)
			}
		}
		return nil
	})
	return errors.Join(err, cache.serve(1))
}

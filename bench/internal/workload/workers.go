package workload

import (
	"errors"
	"sync"
)

// workers is fixed, so that the work is the same on every host. It is more
// than one because the collector soaks up an idle core, which would flatter
// whichever peer collects least.
const workers = 2

// inParallel calls work once for each worker, and waits for them all.
func inParallel(work func(worker int) error) error {
	var wg sync.WaitGroup
	errs := make([]error, workers)
	for w := range workers {
		wg.Go(func() { errs[w] = work(w) })
	}
	wg.Wait()
	return errors.Join(errs...)
}

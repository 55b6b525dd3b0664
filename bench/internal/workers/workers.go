// Package workers spreads a workload over a fixed number of goroutines.
package workers

import (
	"errors"
	"sync"
)

// Count is fixed, so that the work is the same on every host. It is more
// than one because the collector soaks up an idle core, which would flatter
// whichever peer collects least.
const Count = 2

// Run calls work once for each worker, and waits for them all.
func Run(work func(worker int) error) error { return RunMany(Count, work) }

// RunMany is like [Run] with n workers, for work that mostly waits.
func RunMany(n int, work func(worker int) error) error {
	var wg sync.WaitGroup
	errs := make([]error, n)
	for w := range n {
		wg.Go(func() { errs[w] = work(w) })
	}
	wg.Wait()
	return errors.Join(errs...)
}

// Package bufpool lends byte buffers of any size from a budget of memory.
//
// Unlike a [sync.Pool], a [Pool] keeps its buffers through collections, counts the idle ones, and makes callers wait
// their turn when the budget is spent. Idle memory goes back to the system under pressure, and after a few quiet
// seconds.
//
//	buf, err := pool.Get(ctx, size)
//	if err != nil {
//		return err
//	}
//	defer buf.Release()
//	_, err = io.ReadFull(file, buf.Bytes())
//
// A goroutine that holds one buffer while it waits for another can deadlock with its like. Use [Pool.GetAll] or
// [Pool.TryGet] for that.
//
// On Linux, buffers of a page or more lie outside the Go heap, so the collector does not double them, and heap
// profiles do not show them. Under the race detector, and on other systems, all come from the heap.
package bufpool

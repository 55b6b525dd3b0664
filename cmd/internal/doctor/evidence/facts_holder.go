package evidence

import "github.com/headroom/headroom/cmd/internal/inspect/holder"

// A HeapWalk says what held a heap at one moment. Walks of one run are compared by their holders' paths.
// At.Source is the file or process that it came from; of a recording, the run's timeline or a file in the run's folder.
// Those of a recording have Time set to the run's start plus the moment of the walk.
type HeapWalk struct {
	Snapshot
	Live     int64 // reachable from the roots; the holders may be only the largest, and sum to less
	Baseline bool  // it was taken for comparison, before memory was short

	// The largest first. The doctor reads Path, Name, Root, Type, Bytes, Objects, Location, AllocatedAt (with Stack, if there
	// is one), Count, Unit, Kind, What, Cure and Rest.
	Holders []holder.Holder
}

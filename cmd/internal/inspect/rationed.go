package inspect

import (
	"context"

	"github.com/headroom/headroom/cmd/internal/inspect/graph"
	"github.com/headroom/headroom/cmd/internal/inspect/holder"
)

// What follows is for a recorder, which shares the program's limit at the worst of times.

// Ration has the Process ask allow, some thousand times a second while it reads, whether it may go on and take so many
// bytes more. After a refusal its methods return [ErrNoRoom], until the next Ration.
func (p *Process) Ration(allow func(bytes int64) bool) {
	p.mem.Ration(allow)
	p.rt.Constants.Shrink(rationedCache)
}

// rationedCache is the size of each of the two large caches. A miss costs only a system call.
const rationedCache = 512 << 10

// Spill is where the tables of a walk may go on a local disk. They hold numbers of objects, and none of their contents.
type Spill = graph.Spill

// Bounds are those of [Process.Holders].
type Bounds struct {
	Room      func() int64 // for the tables of the walk
	Spill     Spill        // for larger ones
	DWARF     int64        // more is ignored, as if the executable had none
	Registers []uint64     // of the threads, if the caller has paused them
}

// Holders walks the heap once. Its report has only LiveBytes, Objects and Holders.
func (p *Process) Holders(ctx context.Context, bounds Bounds) (_ *Report, err error) {
	defer p.survivesRefusal(&err)
	heap, err := p.rt.Heap()
	if err != nil || !p.mem.Ask(p.rt.VariablesCost()) {
		return nil, p.explain(err)
	}
	if p.rt.Variables(); !p.mem.Ask(p.rt.LimitDWARF(bounds.DWARF)) {
		return nil, ErrNoRoom
	}
	room := bounds.Room
	if bounds.Spill.Room > 0 { // names cannot spill, so they have the first claim on memory
		room = func() int64 { return bounds.Room() - 1<<20 - int64(p.rt.Text.Size()/2) }
	}
	heap.Preload()
	var result *holder.Result
	err = graph.Try(func() (err error) {
		result, err = holder.Find(ctx, heap, holder.Options{
			Room: room, Spill: bounds.Spill, Cache: rationedCache, Registers: bounds.Registers, Progress: func(string, int64, int64) {},
		})
		return err
	})
	if err = p.explain(err); err != nil {
		return nil, err
	}
	return &Report{LiveBytes: result.Bytes, Objects: result.Objects, Holders: result.Holders}, nil
}

// survivesRefusal is deferred. After a refusal the executable reads as empty, so what was found in it a moment ago is gone.
func (p *Process) survivesRefusal(err *error) {
	if p.mem.Refused() && recover() != nil {
		*err = ErrNoRoom
	}
}

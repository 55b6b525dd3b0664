package evidence

import (
	"time"

	"github.com/headroom/headroom/cmd/internal/inspect/gobin"
	"github.com/headroom/headroom/cmd/internal/inspect/holder"
	"github.com/headroom/headroom/internal/recording"
)

// walks returns a run's walks of the heap up to a moment, in order.
func (t Timeline) walks(until time.Duration) (walks []HeapWalk) {
	for i, h := range t.Holders {
		if h.Time > until {
			break
		}
		if i == 0 || h.Time != t.Holders[i-1].Time {
			walks = append(walks, HeapWalk{Snapshot: Snapshot{At: t.At, Time: t.Started.Add(h.Time)}, Live: h.Live, Baseline: h.Baseline})
		}
		walk := &walks[len(walks)-1]
		walk.Holders = append(walk.Holders, recordedHolder(h))
	}
	return walks
}

func recordedHolder(r recording.Holder) holder.Holder {
	h := holder.Holder{
		Path: r.Path, Root: r.Root, Type: r.Type, Bytes: r.Bytes, Objects: r.Objects, AllocatedAt: []holder.Site{},
		Count: r.Count, Unit: r.Unit, Kind: r.Kind, What: r.What, Cure: r.Cure, Rest: r.Rest, Name: r.Name,
	}
	if line := recordedFrames(r.Location); len(line) > 0 {
		h.Location = &line[0]
	}
	for _, a := range r.Allocated {
		if line := recordedFrames(a.Call); len(line) > 0 {
			h.AllocatedAt = append(h.AllocatedAt, holder.Site{Frame: line[0], Bytes: a.Bytes})
		}
	}
	if len(h.AllocatedAt) > 0 {
		h.AllocatedAt[0].Stack = recordedFrames(r.Stack)
	}
	return h
}

func recordedFrames(calls string) (stack gobin.Stack) {
	for _, frame := range recordingStack(calls) {
		stack = append(stack, gobin.Frame(frame))
	}
	return stack
}

package inspected

import (
	"time"

	"github.com/headroom/headroom/cmd/internal/inspect"
	"github.com/headroom/headroom/internal/recording"
)

// Of a walk, a recording keeps the largest holders, and a stack for the first few.
const recordedHolders, recordedStacks, recordedCalls = 16, 3, 8

// Holders returns a report's holders as the records of a timeline.
func Holders(report *inspect.Report, at time.Duration, baseline bool) []recording.Record {
	var all []recording.Holder
	for i, h := range report.Holders[:min(len(report.Holders), recordedHolders)] {
		r := recording.Holder{
			Time: at, Live: report.LiveBytes, Baseline: baseline, Bytes: h.Bytes, Objects: h.Objects, Path: h.Path, Root: h.Root, Type: h.Type,
			Rest: h.Rest, Count: h.Count, Unit: h.Unit, Kind: h.Kind, What: h.What, Cure: h.Cure, Name: h.Name,
		}
		if h.Location != nil {
			r.Location = joinCalls(*h.Location)
		}
		for j, site := range h.AllocatedAt[:min(len(h.AllocatedAt), len(r.Allocated))] {
			r.Allocated[j] = recording.Allocation{Bytes: site.Bytes, Call: joinCalls(site.Frame)}
			if j == 0 && i < recordedStacks {
				stack := site.Stack
				if len(stack) > recordedCalls { // the outermost call tells whether it was for a request
					stack = append(stack[:recordedCalls-1:recordedCalls-1], stack[len(stack)-1])
				}
				r.Stack = joinCalls(stack...)
			}
		}
		all = append(all, r)
	}
	return recording.Walk(all)
}

func joinCalls(frames ...inspect.Frame) string {
	var calls []recording.Call
	for _, f := range frames {
		calls = append(calls, recording.Call{Function: f.Function, File: f.File, Line: f.Line})
	}
	return recording.JoinCalls(calls)
}

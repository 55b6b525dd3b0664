package diagnose

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/calls"
	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/inspect/holder"
	"github.com/headroom/headroom/internal/bytesize"
)

// A fix is for its reader. An operator gets a limit, a setting or what to bound, and a developer the change to make.
// Only this file gives a GOMEMLIMIT, and never where the governor runs, which one would overrule.

// advise picks by the reader.
func (s *situation) advise(operator, developer string) string {
	if s.operated() {
		return operator
	}
	return developer
}

// limitFor is a limit that holds size with a quarter to spare, in the steps that a person would choose.
func limitFor(size int64) string {
	step := int64(16 * bytesize.MiB)
	for step < size/16 {
		step *= 2
	}
	return fmt.Sprintf("%dMiB", (size+size/4+step-1)/step*step/bytesize.MiB)
}

// memoryLimitToSet leaves a margin under the limit, and room for what is outside Go.
func (s *situation) memoryLimitToSet() string {
	room := s.room()
	return fmt.Sprintf("%dMiB", max(room-max(room/10, 12*bytesize.MiB), room/2)/bytesize.MiB)
}

// raiseLimit gives the limit to try, and its grounds. The need is known only of a heap that has levelled off.
func (s *situation) raiseLimit(levelled bool) string {
	live, rest := s.live.Value, s.limit.Bytes-s.room()
	switch {
	case s.limit.Bytes == 0:
		return "Give it more memory."
	case levelled:
		return fmt.Sprintf("Raise the limit to %s: that holds the live heap of %s, half as much again for garbage, and a margin.",
			limitFor(max(live+live/2+rest, s.limit.Bytes)), size(live))
	}
	return fmt.Sprintf("Raise the limit to %dMiB, about twice what it used: the live heap had reached %s and had not levelled off with room to spare.",
		2*max(s.limit.Bytes, live)/bytesize.MiB, size(live))
}

// cure returns the change for a well-known holder, or "".
func (s *situation) cure(f *Finding) string {
	if f.Holder != nil {
		return cmp.Or(f.Holder.Cure, holder.CureOfType(f.Holder.Type))
	}
	return calls.CureFor(s.sites.lead.site.Stack)
}

// fixGrowth is for a heap that is kept. It mayEnd if it could be a job's data, and harms if it is too large already.
func (s *situation) fixGrowth(f *Finding, mayEnd, harms bool) string {
	cure := s.cure(f)
	switch {
	case cure != "" && (s.leakLike() || !s.operated()):
		return cure + s.advise(withoutSource, "")
	case f.Holder != nil && (f.AtFault && s.leakLike() || !s.operated()):
		cure = "Remove from the holder what is done with, or bound it by size or age." + s.advise(" Without the source, look for a setting that bounds it, or report a leak.", "")
	case s.operated():
		cure = "Bound what it is given to keep (series, keys, sessions, a cache's size, the input) with its own settings. If nothing does, report a leak: more memory only buys time."
	default:
		cure = "Find what keeps these objects, usually a map, slice or queue that is only added to. Bound it by size or age, and clone any small part that is kept of a large buffer."
	}
	switch {
	case s.garbage.suspect && s.end.killed() && s.limit.Bytes > 0 && !s.governed():
		return fmt.Sprintf("Set GOMEMLIMIT=%s first: only %s was live at the last collection, so garbage may be what killed it. If it is killed again: %s If it outgrows that too: %s",
			s.memoryLimitToSet(), size(s.live.Value), s.raiseLimit(false), cure)
	case mayEnd && harms:
		return s.raiseLimit(false) + " If it outgrows that too: " + cure
	case mayEnd:
		return "If this data has an end or a bound, and that fits, change nothing. If not: " + cure
	}
	return cure + " A GOMEMLIMIT will not help: this memory is live."
}

func (s *situation) fixBlock(stack evidence.Stack) string {
	return s.advise("Bound the size of what it is given at once, or raise the limit by at least that much.", cmp.Or(calls.FixFor(stack).Bound,
		"Check the size against a maximum before allocating, above all if it comes from input, and work in pieces or stream.")) +
		" No setting of Go's makes one object smaller."
}

func (s *situation) fixPileup(cure string) string {
	operator := "Bound how many of these run at once, with its own setting or at a proxy or its clients, or make each smaller."
	if w := s.work; w.heavy && s.limit.Bytes > 0 {
		each := max(s.live.Value, s.sites.lead.inUse) / int64(max(w.count, 1))
		operator += fmt.Sprintf(" With their garbage, the limit has room for about %d of them.", max(s.room()/2/max(each, 1), 1))
	}
	if s.end.killed() {
		operator += " If that many must run at once: " + s.raiseLimit(false)
	}
	return strings.TrimSpace(s.advise(operator, cure+" Bound the work in flight: wrap the handler in httpmem.Admit, or call headroom.Reserve before allocating "+
		"and before starting each goroutine.") + " A GOMEMLIMIT will not help: this memory is live.")
}

func (s *situation) fixLeak(c crowd) string {
	cure := "Give each a way to end: select on ctx.Done() beside the wait, and cancel the context or close the channel when its owner is done."
	switch {
	case c.wait == onClient:
		cure = "Close every response's Body, on errors and unread bodies too, and share one http.Client instead of making a Transport for each request."
	case calls.Any(c.Stack, "awaitDone"):
		cure = "Close every sql.Rows, and commit or roll back every transaction, with defer."
	case calls.Any(c.Stack, "propagateCancel"):
		cure = "Call the cancel function of each context, with defer."
	case calls.FixFor(c.Stack).Kept != "":
		cure = calls.FixFor(c.Stack).Kept
	case c.wait == onNetwork:
		cure = "Set a deadline or a timeout on the connection, and close it when its owner is done."
	case c.wait == onLock:
		cure = "Find the path that returns with the lock held, or the deadlock, and unlock with defer."
	case calls.Any(c.Stack, "io.(*pipe)", "io.(*Pipe"):
		cure = "Close both ends of the pipe, with defer, on every path."
	case c.handler && !c.sends():
		cure = "Select on r.Context().Done() beside the wait, so that the handler returns when its client has gone."
	case strings.HasPrefix(c.State, "chan send"):
		cure = "The receiver has gone. Give the channel a buffer for each sender, or select on ctx.Done() beside the send."
	}
	return cure + s.advise(withoutSource, "")
}

const withoutSource = " Without the source, report this, and raise the limit or restart it meanwhile."

const removeMemoryLimit = "If the deployment or the program sets GOMEMLIMIT, remove it: it overrides the governor."

func (s *situation) fixGarbage() string {
	switch mode := s.facts.Steering.Mode; {
	case mode == evidence.Observes && !s.memoryLimit.Known:
		return "End the trial: without HEADROOM=observe the governor would bound the garbage."
	case s.governed():
		return removeMemoryLimit + " If not, check that the governor has found the real limit, and give it with HEADROOM_LIMIT."
	case s.limit.Bytes == 0:
		return "Set GOMEMLIMIT to 90% of the limit."
	}
	return "Set GOMEMLIMIT=" + s.memoryLimitToSet() + s.advise(", or start it with headroom run, which sets it.",
		", or import "+calls.HeadroomPath+"/auto, which sets it as the program runs.")
}

func (s *situation) fixThrash(live int64) string {
	want := max(live+live/2+2*threshold.Noise, threshold.Large)
	raise := fmt.Sprintf("Raise the limit to %s: that holds the live heap of %s, half as much again for garbage, and a margin.",
		limitFor(max(want+s.limit.Bytes-s.room(), s.limit.Bytes)), size(live))
	switch mode := s.facts.Steering.Mode; {
	case mode == evidence.Steers:
		return raise + " Or keep less alive. No GOMEMLIMIT will help: the heap has the room that there is."
	case s.governed():
		return removeMemoryLimit + " If that is not enough, raise the limit or keep less alive."
	case s.limit.Bytes > 0 && !s.fills(want, threshold.Tight):
		return fmt.Sprintf("Set GOMEMLIMIT=%s: the limit of %s has room for it. A lower one will not help: this memory is live.", s.memoryLimitToSet(), size(s.limit.Bytes))
	}
	return fmt.Sprintf("%s Set GOMEMLIMIT=%dMiB with it, or keep less alive. A lower one will not help: this memory is live.", raise, want/bytesize.MiB)
}

func (s *situation) fixChurn(cure string) string {
	cure = cmp.Or(cure, "Reuse the memory: take buffers from bufpool or a sync.Pool, size slices once, and move allocations out of loops.")
	if s.governed() {
		return cure
	}
	return s.advise("Raise GOGC, with a GOMEMLIMIT under the limit, so that spare memory buys fewer collections.", cure)
}

func (s *situation) fixNative(pooled bool) string {
	if pooled && s.governor != nil {
		return "Give the pools smaller budgets, and find buffers that are never released with bufpool.Options.Debug."
	}
	fix := s.advise("If it levels off, raise the limit to "+limitFor(max(s.use, s.limit.Bytes))+" or lower the program's own cache settings; if not, report a leak in its C code.",
		"Free what C allocates (C.free after C.CString and C.malloc, Close on the library's objects) and unmap what is mapped.") +
		" If malloc only hoards it, set MALLOC_ARENA_MAX=2."
	switch {
	case pooled:
		return "Goroutines wait on a bufpool, whose large buffers are outside Go, so look there first. " +
			"Give it a Budget, and find buffers that are never released with bufpool.Options.Debug. If it is not the pool's: " + fix
	case s.governed():
		return fix + " The governor leaves it room, but cannot bound it."
	}
	return fix + " GOMEMLIMIT does not count this memory, and cannot bound it."
}

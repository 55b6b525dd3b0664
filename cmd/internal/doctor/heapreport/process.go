package heapreport

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/headroom/headroom/cmd/internal/ui/tty"
	"github.com/headroom/headroom/internal/bytesize"
)

// about describes the process, a sentence to a line.
func (h Heap) about() []string {
	heap := "The live heap is " + bytesize.Format(h.LiveBytes) + " in " + count(h.Objects, "objects")
	if h.Growth != nil {
		heap += ", and was " + bytesize.Format(h.LiveBytes-h.Growth.LiveBytes)
	}
	lines := []string{heap + "."}
	var goroutines, stacks int64
	for _, g := range h.Goroutines {
		goroutines, stacks = goroutines+int64(g.Count), stacks+g.StackBytes
	}
	if h.Figures != nil && h.Figures.Mapped > 0 {
		lines = append(lines, "Go has "+bytesize.Format(h.Figures.Mapped)+" in all, with garbage and free pages.")
	}
	if goroutines > 0 {
		lines = append(lines, "Stacks take "+bytesize.Format(stacks)+", for "+count(goroutines, "goroutines")+".")
	}
	paused := "not paused"
	if h.PausedSeconds > 0 {
		paused = "paused for " + max(time.Duration(h.PausedSeconds*float64(time.Second)).Round(time.Millisecond), time.Millisecond).String()
	}
	facts := []string{short(cmp.Or(h.Program.Package, h.Program.Module)), tty.Safe(h.GoVersion), paused}
	facts = slices.DeleteFunc(facts, func(fact string) bool { return fact == "" })
	return append(lines, fmt.Sprintf("PID %d: %s.", h.PID, strings.Join(facts, ", ")))
}

// elsewhere tells of memory that no holder explains, where there is more of it than of the live heap.
func (h Heap) elsewhere() (doubts []string) {
	if h.Figures == nil {
		return nil
	}
	much := max(h.LiveBytes, 32*bytesize.MiB)
	if outside := h.Anonymous - h.Figures.Mapped; outside > much {
		doubts = append(doubts, fmt.Sprintf("More memory is outside Go, in cgo or mmap: at least %s. See headroom doctor --pid %d.",
			bytesize.Format(outside), h.PID))
	}
	if h.Figures.Stacks > much {
		doubts = append(doubts, "More memory is in the stacks of goroutines: "+bytesize.Format(h.Figures.Stacks)+".")
	}
	return doubts
}
